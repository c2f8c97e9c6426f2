// A record is true as of its step, so it is never sent without every later change that names any of its ids.
import { firstPast } from "../../base/lists.ts";
import { kindOf, namesOfClip } from "../clips/names.ts";
import { type Choice, choiceOf } from "../clips/selection.ts";
import { type Calls, isRead, type Quoting } from "./calls.ts";
import type { Action } from "./events.ts";
import { inQuotes } from "./outcome.ts";

const WORD = /[\p{L}\d_][\p{L}\d_.@-]*[\p{L}\d_]|\d/gu;
const ID_ARGUMENT = /(^|_)(ids?|name|key)$|Ids?$/;

/** In running text, a word such as `python3` has the shape of an id and names no record. */
const isSurelyId = (name: string): boolean => /\d\d|[-_#]\d+$|@/.test(name);

const isLater = (one: Action, than: Action): boolean =>
  one.index > than.index || (one.index === than.index && one.position > than.position);

/** Whether an argument is the id, or has it as a word. */
function names({ invocation }: Action, id: string): boolean {
  const bare = id.replace(/^#/, "");
  return invocation.values.some(
    ({ text }) => text.includes(bare) && (text === id || text === bare || text.match(WORD)?.includes(bare) === true),
  );
}

export class LaterChanges {
  readonly #draft: Quoting & { calls: Calls };
  /** A note comes after the changes that are still sent, so it must repeat those too. */
  readonly #isNote: boolean;
  #changes: Action[] | undefined;

  constructor(draft: Quoting & { calls: Calls }, isNote: boolean) {
    this.#draft = draft;
    this.#isNote = isNote;
  }

  /** The changes after an action, oldest first. An edit is made in the text that is quoted, and changes nothing but its file. */
  #after(action: Action): Action[] {
    this.#changes ??= this.#draft.calls.all.filter(
      (each) =>
        each.invocation.edits.length === 0 && !isRead(each, this.#draft) && (each.sent === null || this.#isNote),
    );
    return this.#changes.slice(firstPast(this.#changes, (each) => isLater(each, action)));
  }

  /** The ids in a clip. Under a call's line they include those that the call asked about, and its file. */
  #idsOf(choice: Choice, action: Action): string[] {
    const { identity } = choice.clip;
    const { values, file, fileName, command, payloads } = action.invocation;
    const isLine = !choice.owner;
    const ids = identity ? [...identity.values, ...(identity.others ?? [])] : [];
    if (file) return choice.owner && !choice.owner.owner ? [fileName] : ids;
    // What the model wrote in an argument claims nothing about how things stand.
    if (!isLine && payloads.some(({ text }) => text.includes(choice.clip.text))) return [];
    if (isLine && !command)
      ids.push(...values.flatMap(({ key, text }) => (ID_ARGUMENT.test(key) || kindOf(text) === "id" ? text : [])));
    if (isLine && command && !isRead(action, this.#draft)) return ids;
    for (const [name, kind] of namesOfClip(choice.clip))
      if (kind === "id" && (identity || isSurelyId(name))) ids.push(name);
    return ids;
  }

  /** A change's line, or where that has no room for the id, a remark under it. */
  #showing(change: Action, id: string): Choice {
    const line = this.#draft.calls.lineOf(this.#draft.timeline.standsFor(change));
    if (line.clip.text.includes(id)) return line;
    const text = `  also names: ${inQuotes(id)}`;
    const known = line.parts.find(({ clip }) => clip.text === text);
    if (!known) line.parts.push(choiceOf({ text, salience: 0, isHeading: true }, line, line.parts.length));
    return known ?? (line.parts.at(-1) as Choice);
  }

  of(choice: Choice): Choice[] {
    const action = this.#draft.timeline.eventOf(choice);
    if (action?.kind !== "action") return [];
    const { calls } = this.#draft;
    const later = this.#after(action);
    const ids = later.length > 0 ? this.#idsOf(choice, action) : [];
    const changes = new Map<Action, string>();
    for (const id of ids)
      for (const change of later) if (!changes.has(change) && names(change, id)) changes.set(change, id);
    // How a call once ended must not pass for how it ended last.
    const last = choice.owner ? undefined : calls.sameAs(action).findLast(({ sent }) => sent === null);
    if (last && isLater(last, action) && !changes.has(last) && !isRead(action, this.#draft)) changes.set(last, "");
    return [...changes].map(([change, id]) => this.#showing(change, id));
  }
}
