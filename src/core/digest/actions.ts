// The calls that were cut: each on one line with how it ended, over the clips of its result that are still current.
import { counted } from "../../base/text/grouped.ts";
import { namesOf } from "../clips/names.ts";
import { tally } from "../clips/readers/lines.ts";
import { bestFirst, type Choice, choicesIn } from "../clips/selection.ts";
import { TOOLS } from "../outline/conventions.ts";
import type { DigestDraft } from "./draft.ts";
import type { Action, Event } from "./events.ts";
import { invocationOf, labelOf } from "./invocation.ts";
import { type Current, LatestState } from "./latest-state.ts";
import { actionClip, outcomeOfAction } from "./lines.ts";
import type { Source } from "./score-clips.ts";
import { CALL_LINE, LOOK_BACK } from "./tuning.ts";
import { baseName, fading } from "./working-set.ts";

export interface Actions {
  /** The calls' own lines, best first: of those that did something, and of those that only looked something up. */
  lines: Choice[];
  lookUps: Choice[];
  /** Newest first. */
  sources: Source[];
}

/** Beyond the look-back, only this many calls of one tool may get a line. The others are counted. */
const MOST_LINES_OF_TOOL = 40;
/** An older state is quoted with at most this many of the later calls that name the same thing, the latest first. */
const MOST_LATER_CALLS = 2;
/** A file this hot is read even beyond the look-back. */
const HOT_FILE = 0.5;
/** What a caller's `shorten` may take of a digest for one result. */
const RULED_SHARE = 0.1;
/** What was done stays worth knowing for much longer than what was seen. */
const LINE_FADING = 0.2;

/** What a call is about: the first id in its arguments, or a file that it may change in a way that Holdall cannot follow. */
function subjectsOf({ piece }: Action): string[] {
  if (invocationOf(piece).effect) return [];
  const names = [...namesOf(piece)].filter(([name]) => labelOf(piece).includes(name));
  const id = names.find(([, kind]) => kind === "id");
  return id ? [id[0]] : names.flatMap(([name, kind]) => (kind === "path" ? baseName(name) : []));
}

/** Sees to it that no older state is quoted without the later calls and records that may have replaced it. */
class LaterStates {
  readonly #calls = new Map<string, Choice[]>();
  readonly #records = new Map<string, { record: Choice; line: Choice }>();

  /** Takes the lines newest first. */
  tie(action: Action, line: Choice, hasRecords: boolean): void {
    const subjects = subjectsOf(action);
    const { file, effect } = invocationOf(action.piece);
    const about = effect && file ? [baseName(file)] : subjects.slice(0, 1);
    line.needs = about.flatMap((subject) => this.#calls.get(subject) ?? []);
    for (const record of hasRecords ? choicesIn(line) : []) {
      const { identity, text } = record.clip;
      if (!identity) continue;
      const key = `${action.piece.name} ${identity.key} ${identity.values}`;
      const newer = this.#records.get(key);
      const hasChanged = newer && newer.line !== line && newer.record.clip.text !== text;
      record.needs = [
        ...identity.values.flatMap((id) => this.#calls.get(id) ?? []),
        ...(hasChanged ? [newer.record] : []),
      ];
      if (!newer) this.#records.set(key, { record, line });
    }
    for (const subject of subjects) {
      const later = this.#calls.get(subject) ?? [];
      if (later.length < MOST_LATER_CALLS) this.#calls.set(subject, [...later, line]);
    }
  }
}

/** `times` is how often the same call was made. The model is likely to make such a call again. */
function worthOfLine(action: Action, times: number): number {
  const { effect } = invocationOf(action.piece);
  const outcome = outcomeOfAction(action)?.mayHaveFailed ? CALL_LINE.failure : 1;
  if (effect === "edits") return outcome * CALL_LINE.edit;
  return outcome * (effect ? 1 : times ** 2);
}

function lineOf(action: Action, current: Current, times: number, draft: DigestDraft): Choice {
  const isStale = current.isEditedLater && invocationOf(action.piece).effect !== "edits";
  const remarks = [times > 1 && `made ${counted(times, "time")}`, isStale && "later calls edit this file"];
  const shorten = current.result && draft.toolRules.get(action.piece.name ?? "")?.shorten;
  const result = shorten
    ? { text: shorten(action.result?.piece.text ?? "", Math.ceil(draft.room * RULED_SHARE)), salience: 0 }
    : current.result;
  return draft.timeline.add(action, () =>
    actionClip(action, result, current.payloads, remarks.filter(Boolean).join(", "), draft),
  );
}

/** `files` has the heat of each file. */
export function actionsOf(
  draft: DigestDraft,
  replaced: ReadonlySet<Event>,
  files: ReadonlyMap<string, number>,
): Actions {
  const { timeline, length } = draft;
  const actions = draft.events.filter((event): event is Action => event.kind === "action" && !replaced.has(event));
  const uses = tally(actions.map(({ piece }) => piece.name));
  const seen = new Map<string | undefined, number>();
  const made = new Map<string, number>();
  const state = new LatestState();
  const listed = new Map<string, { action: Action; current: Current; times: number; rank: number }>();
  let unread = Math.max(LOOK_BACK.least, draft.room * LOOK_BACK.clips);

  for (const action of actions.toReversed()) {
    const rank = (seen.get(action.piece.name) ?? 0) + 1;
    seen.set(action.piece.name, rank);
    if (unread <= 0 && rank > MOST_LINES_OF_TOOL) continue;
    const { file, key } = invocationOf(action.piece);
    const outcome = outcomeOfAction(action);
    const current = state.currentOf(action, unread > 0 || (files.get(baseName(file ?? "")) ?? 0) >= HOT_FILE);
    unread -= action.piece.text.length + (current.reading ? (outcome?.body.text.length ?? 0) : 0);
    if (action.sent !== null || timeline.get(action)) continue;
    // A call that was made again and ended in the same words is listed once, with a count.
    const ending = `${outcome?.words} ${key}`;
    const again = listed.get(ending);
    made.set(key, (made.get(key) ?? 0) + 1);
    if (!again) listed.set(ending, { action, current, times: 1, rank });
    else {
      again.times++;
      timeline.repeat(action, again.action);
    }
  }

  const later = new LaterStates();
  const sources: Source[] = [];
  const lines: Choice[] = [];
  const lookUps: Choice[] = [];
  for (const { action, current, times, rank } of listed.values()) {
    const { file, key, effect, tool } = invocationOf(action.piece);
    const line = lineOf(action, current, times, draft);
    const kind = current.reading?.kind;
    later.tie(action, line, kind === "json" || kind === "table");
    for (const [i, root] of line.parts.entries())
      sources.push({
        root,
        kind: (i === 0 && kind) || "source",
        index: action.index,
        file,
        isEdit: effect === "edits",
      });
    // A one-off outlasts a loop.
    const rarity = 1 / Math.sqrt(rank * (uses.get(action.piece.name) ?? 1));
    line.score = worthOfLine(action, made.get(key) ?? 1) * rarity * fading(length - action.index) ** LINE_FADING;
    made.delete(key);
    (effect === "reads" || TOOLS.lookUp.test(tool) ? lookUps : lines).push(line);
  }
  return { lines: bestFirst(lines), lookUps: bestFirst(lookUps), sources };
}
