// The calls that may have changed something. A read can be made again and a change cannot, so each is listed ahead of any
// clip: on its own line or, once those outgrow their room, by what it changed.
import { firstWords } from "../../base/text/boundary.ts";
import { grouped } from "../../base/text/grouped.ts";
import { joinedLines } from "../clips/clip.ts";
import { kindOf } from "../clips/names.ts";
import { tally } from "../clips/readers/lines.ts";
import type { Choice } from "../clips/selection.ts";
import { ARGUMENTS, HANDLES, TOOLS } from "../outline/conventions.ts";
import { isRead } from "./calls.ts";
import type { DigestDraft } from "./draft.ts";
import type { Action } from "./events.ts";
import { type Invocation, withoutCd } from "./invocation.ts";
import { outcomeOf } from "./outcome.ts";

const LONGEST_SUBJECT = 60;
const MOST_NAMED_TOOLS = 8;

const isDoubtful = (action: Action): boolean => outcomeOf(action)?.mayHaveFailed !== false;

/**
 * Has the line of a later call count an earlier one: the same call with the same result, a command that was run again and
 * ended alike, or an edit of the same file in one turn.
 */
export function countRepeats(draft: DigestDraft, withClips: ReadonlySet<Action>): void {
  const { events, timeline, calls } = draft;
  const latest = new Map<string, Action>();
  let turn = 0;
  for (const event of events.toReversed()) {
    if (event.kind === "speech" && event.by === "user") turn++;
    if (event.kind !== "action" || event.sent !== null || timeline.get(event) || event.invocation.origin.file) continue;
    const { key, edits, file, command } = event.invocation;
    const isEdit = edits.length > 0 && edits.every((edit) => edit.file === file && !edit.isWhole) && !isDoubtful(event);
    if (isEdit ? withClips.has(event) && calls.hasOwnText(event) : calls.sameAs(event).length === 1) continue;
    const { failed, text } = event.result?.piece ?? {};
    const isRerun = command !== undefined && outcomeOf(event)?.isWhole === false && !isRead(event, draft);
    const likeness = isEdit ? `${turn} ${file}` : `${key} ${failed} ${isRerun ? isDoubtful(event) : text}`;
    const later = latest.get(likeness);
    if (later) timeline.repeat(event, later);
    else latest.set(likeness, event);
  }
}

/** What a call changed: its files, its command, or else its ids or its first values. */
function subjectIn({ edits, command, values }: Invocation): string {
  if (edits.length > 0) return firstWords([...new Set(edits.map(({ file }) => file))].join(", "), 300);
  const ids = command
    ? []
    : values.filter(({ key, text }) => (!/\s/.test(text) && kindOf(text) === "id") || /(^|_)ids?$|Ids?$/.test(key));
  const words = command ? withoutCd(command) : (ids.length > 0 ? ids : values).map(({ text }) => text).join(" ");
  return firstWords(words.replaceAll("\u0085", " "), LONGEST_SUBJECT) || "no arguments";
}

/** The list is written again whenever a part has been taken, and at every cut. */
function subjectOf({ invocation }: Action): string {
  invocation.subject ??= subjectIn(invocation);
  return invocation.subject;
}

export class Ledger {
  readonly #draft: DigestDraft;
  /** The changes that were cut, newest first. */
  readonly #changes: Action[];
  #ranked: Action[] | undefined;

  constructor(draft: DigestDraft, replaced: ReadonlySet<unknown>) {
    this.#draft = draft;
    this.#changes = draft.calls.all
      .filter((action) => action.sent === null && !replaced.has(action) && !isRead(action, draft))
      .reverse();
  }

  /** The changes' lines, best first. A one-off outlasts a loop, and so does the one call of a loop that ended otherwise. */
  *lines(): Generator<Choice> {
    this.#ranked ??= this.#rank();
    for (const action of this.#ranked) yield this.#draft.calls.lineOf(action);
  }

  #rank(): Action[] {
    const { timeline } = this.#draft;
    const seen = new Map<string, number>();
    const novelty = (kind: string): number => 1 / (seen.set(kind, (seen.get(kind) ?? 0) + 1).get(kind) ?? 1);
    const ranked = this.#changes
      .filter((action) => timeline.standsFor(action) === action)
      .map((action) => {
        const { name, file, command } = action.invocation;
        const outcome = outcomeOf(action);
        const deed = `${name} ${file ?? withoutCd(command ?? "").split(/\s/, 2)}`;
        const ending =
          outcome?.isWhole && !command ? outcome.body.text.replace(/[\w-]*\d[\w-]*/g, "") : outcome?.mayHaveFailed;
        return { action, worth: novelty(deed) + novelty(`${deed} ${ending}`) };
      });
    return ranked.sort((a, b) => b.worth - a.worth).map(({ action }) => action);
  }

  /** Lists the changes that have no line in about `length` characters, and counts the rest. It claims nothing of how they ended. */
  folded(length: number): string {
    const { timeline, recallTool } = this.#draft;
    const groups = new Map<string, Action[]>();
    for (const action of this.#changes) {
      if (timeline.isListed(action)) continue;
      const label = action.invocation.tool + (isDoubtful(action) ? " (may have failed)" : "");
      if (!groups.has(label)) groups.set(label, []);
      groups.get(label)?.push(action);
    }
    let left = length;
    let unnamed = 0;
    const lines = [...groups]
      .sort(([, a], [, b]) => a.length - b.length)
      .flatMap(([label, actions], i, all) => {
        // The tools with the fewest calls go first, and leave what they do not need to the others.
        const least = left - Math.max(left / (all.length - i), Math.min(left, 2 * LONGEST_SUBJECT));
        left -= label.length;
        const named: string[] = [];
        let more = actions.length;
        for (const [subject, count] of tally(actions.slice(0, length / 4).map(subjectOf))) {
          if (left - subject.length < least) break;
          named.push(count > 1 ? `${subject} ×${count}` : subject);
          left -= subject.length + 4;
          more -= count;
        }
        if (left < 0) unnamed += actions.length;
        return left < 0 ? [] : `  ${label}: ${[...named, ...(more > 0 ? [`${grouped(more)} more`] : [])].join("; ")}`;
      });
    if (groups.size === 0) return "";
    const how = recallTool ? `; ${recallTool} finds each by its tool or what it names` : "";
    return joinedLines(
      `Other calls that may have made changes, newest first${how}:`,
      ...lines,
      unnamed > 0 && `  ${grouped(unnamed)} more`,
    );
  }

  /** The calls whose results cannot be had again cheaply, newest first: handles that are still open, and reports that another model wrote. */
  irreplaceable(actions: readonly Action[]): { handles: Action[]; reports: Action[] } {
    const { calls } = this.#draft;
    const seen = new Set<string>();
    const isFirst = (key: string): boolean => seen.size < seen.add(key).size;
    const handles = actions.filter((action) => {
      const { name, file } = action.invocation;
      if (file) return false;
      const { text = "" } = outcomeOf(action)?.body ?? {};
      const ends = `${text.slice(0, 500)}\n${text.slice(-500)}`;
      const job = isRead(action, this.#draft) ? undefined : HANDLES.job.exec(ends)?.[1];
      const cursor = HANDLES.cursor.exec(ends)?.[1];
      if (!cursor) return job !== undefined && isFirst(job);
      const isUsed = (later: Action): boolean => later.index > action.index && later.piece.text.includes(cursor);
      return isFirst(`cursor of ${name}`) && !calls.all.some(isUsed);
    });
    const isReport = ({ invocation: { name, values, file } }: Action): boolean =>
      TOOLS.agent.test(name) || (!file && values.some(({ key }) => ARGUMENTS.prompt.test(key)));
    return { handles, reports: actions.filter(isReport) };
  }
}

/** Counts the reads that have no line, so that the listed ones are not taken for all. */
export function unlistedReads(draft: DigestDraft, passed: readonly string[]): string {
  const reads = draft.calls.all.filter(
    (action) => action.sent === null && isRead(action, draft) && !draft.timeline.isListed(action),
  );
  const tools = [...tally(passed.concat(reads.map(({ invocation }) => invocation.tool)))].sort(([, a], [, b]) => b - a);
  const named = tools.slice(0, MOST_NAMED_TOOLS).map(([tool, count]) => `${tool} ×${count}`);
  return named.length > 0 ? `Other reads: ${named.join(", ")}${tools.length > named.length ? ", …" : ""}` : "";
}
