// Scores the clips of all that was cut: by their source, by how they stand out there, and by what they mention.
import { type Focus, focusOn, relevanceOf } from "../clips/focus.ts";
import { namesOfClip } from "../clips/names.ts";
import { tally } from "../clips/readers/lines.ts";
import { type Choice, choicesIn } from "../clips/selection.ts";
import type { Source } from "./calls.ts";
import type { DigestDraft } from "./draft.ts";
import { baseName } from "./invocation.ts";
import { SCORE } from "./tuning.ts";
import { fading, type WorkingSet } from "./working-set.ts";

/** Code has many words in common with any request, so they count only for this many entries after it. */
const NEW_REQUEST_ENTRIES = 12;
const LEVELS = { high: 1, usual: 0, low: -1 };

/** The heat of the names that each clip mentions. The clips that mention a name share its heat. */
function mentionHeats(choices: readonly Choice[], names: WorkingSet["names"]): Map<Choice, number> {
  const holders = new Map<string, Choice[]>();
  for (const choice of choices) {
    for (const name of namesOfClip(choice.clip).keys()) {
      if (holders.has(name)) holders.get(name)?.push(choice);
      else if (names.has(name)) holders.set(name, [choice]);
    }
  }
  const heats = new Map<Choice, number>();
  for (const [name, all] of holders)
    for (const each of all) heats.set(each, (heats.get(each) ?? 0) + (names.get(name) ?? 0) / all.length);
  return heats;
}

/** A record that a later result of the same tool has again is out of date. Records of different tools do not supersede one another. */
export function currentClips(sources: readonly Source[]): Choice[][] {
  const newest = new Map<string, Source>();
  return sources.map((source) => {
    const tool = source.action?.invocation.name;
    const isCurrent = (choice: Choice | undefined): boolean => {
      const { identity } = choice?.clip ?? {};
      if (!identity || !choice) return !choice || isCurrent(choice.owner);
      // One tool may give several kinds of record for an id, as a database does, or the same id on several dates.
      const key = `${tool} ${choice.owner?.clip.header ?? choice.clip.header ?? choice.clip.text.replace(/=("[^"]*"|\S*)/g, "")} ${identity.values}`;
      if (!newest.has(key)) newest.set(key, source);
      return newest.get(key) === source && isCurrent(choice.owner);
    };
    return source.unit === "record" ? choicesIn(source.root).filter(isCurrent) : choicesIn(source.root);
  });
}

/** What the model said on seeing each result, by the index of the call. It shows what in that result mattered. */
function remarksOf({ events }: DigestDraft): (index: number) => Focus | undefined {
  const remarks = new Map<number, string>();
  for (const [place, event] of events.entries()) {
    const next = events[place + 1];
    if (event.kind === "action" && next?.kind === "speech" && next.by === "assistant")
      remarks.set(event.index, next.piece.text);
  }
  return (index) => (remarks.has(index) ? focusOn([remarks.get(index) ?? ""]) : undefined);
}

/** Takes sources newest first. Rows and lines that neither stand out nor mention anything in use come only from a tool's latest results. */
export function scoreClips(sources: readonly Source[], { names, files }: WorkingSet, draft: DigestDraft): Choice[] {
  const groups = currentClips(sources);
  // A file's own heat ranks its lines, and searching them all for names would take long.
  const isCode = ({ file, unit }: Source): boolean => file !== undefined && unit === "line";
  const heats = mentionHeats(groups.filter((_, s) => !isCode(sources[s] as Source)).flat(), names);
  const isRequestNew = draft.length - draft.request.index <= NEW_REQUEST_ENTRIES;
  const remarkAfter = remarksOf(draft);
  const uses = tally(draft.calls.all.map(({ piece }) => piece.name));
  const newer = new Map<string, number>();
  return sources.flatMap((source, s) => {
    const { unit, weight, index, file, action } = source;
    const choices = groups[s] ?? [];
    const foci = [
      unit !== "line" || (file && isRequestNew) ? draft.focus : undefined,
      unit !== "line" ? remarkAfter(index) : undefined,
    ];
    const relevances = foci.map((focus) => (focus && choices.length > 1 ? relevanceOf(choices, focus) : []));
    const recency = fading(draft.length - index);
    const heat = recency + SCORE.file * (files.get(baseName(file ?? "")) ?? 0);
    // A one-off outlasts a loop.
    const rarity = action && !file ? 1 + SCORE.rarity / (uses.get(action.piece.name) ?? 1) : 1;
    const base = SCORE.weight ** LEVELS[weight] * heat * rarity;
    const tool = action && !file && weight !== "usual" && choices.length > 1 ? action.invocation.name : undefined;
    const isOld =
      tool !== undefined && (newer.set(tool, (newer.get(tool) ?? 0) + 1).get(tool) ?? 0) > SCORE.routineCalls;
    return choices.filter((choice, i) => {
      // A short result is all on its line, and costs little.
      const salience = choice.owner ? choice.clip.salience : 1;
      const asked = SCORE.request * ((relevances[0]?.[i] ?? 0) + (relevances[1]?.[i] ?? 0)) * Math.sqrt(recency);
      const noted = (heats.get(choice) ?? 0) + asked;
      choice.score = base * (1 + SCORE.salience * Math.max(0, salience)) + noted;
      const isOnLine =
        salience > 0 && unit === "line" && !file && source.root.owner?.clip.text.includes(choice.clip.text.trim());
      return !isOnLine && (salience > 0 || noted > 0 || (!isOld && salience === 0));
    });
  });
}
