// Scores the clips of all that was cut: by their source, by how they stand out there, and by what they mention.
import type { Kind } from "../clips/clip.ts";
import { relevanceOf } from "../clips/focus.ts";
import { namesOfClip } from "../clips/names.ts";
import { type Choice, choicesIn } from "../clips/selection.ts";
import type { DigestDraft } from "./draft.ts";
import { SCORE } from "./tuning.ts";
import { baseName, fading, type WorkingSet } from "./working-set.ts";

/** The clips of one text, with what they are ranked by. */
export interface Source {
  root: Choice;
  kind: Kind;
  index: number;
  file?: string | undefined;
  /** It shows what an edit put into its file. */
  isEdit?: boolean;
}

/** Code has many words in common with any request, so they count only for this many entries after it. */
const NEW_REQUEST_ENTRIES = 12;
/** Noise keeps this much of its source's score. */
const LEAST_SHARE = 0.1;
const CHARACTERS_PER_TOKEN = 4;

/** The heat of the names that each clip mentions. The clips that mention a name share its heat. */
function mentionHeats(choices: readonly Choice[], names: WorkingSet["names"]): number[] {
  const holders = new Map<string, number[]>();
  for (const [i, { clip }] of choices.entries()) {
    for (const name of namesOfClip(clip).keys()) {
      if (holders.has(name)) holders.get(name)?.push(i);
      else if (names.has(name)) holders.set(name, [i]);
    }
  }
  const heats = choices.map(() => 0);
  for (const [name, places] of holders)
    for (const i of places) heats[i] = (heats[i] ?? 0) + (names.get(name) ?? 0) / places.length;
  return heats;
}

function shareWithNeighbours(runs: readonly Choice[]): void {
  const scores = runs.map(({ score }) => score);
  for (const [i, run] of runs.entries()) {
    const best = Math.max(scores[i - 1] ?? 0, scores[i + 1] ?? 0);
    run.score += SCORE.neighbour * Math.max(0, best - run.score);
  }
}

export interface Scored {
  clips: Choice[];
  /** Lines of a log that neither stand out nor mention anything in use. A call's own line is worth more. */
  routine: Choice[];
}

export function scoreClips(sources: readonly Source[], { names, files }: WorkingSet, draft: DigestDraft): Scored {
  const scored: Scored = { clips: [], routine: [] };
  const groups = sources.map(({ root }) => choicesIn(root));
  // A file's own heat ranks its lines, and searching them all for names would take long.
  const heats = mentionHeats(groups.filter((_, s) => sources[s]?.kind !== "source").flat(), names);
  const isRequestNew = draft.length - draft.request.index <= NEW_REQUEST_ENTRIES;
  let next = 0;
  for (const [s, { kind, index, file, isEdit }] of sources.entries()) {
    const choices = groups[s] ?? [];
    const isProseOrData = kind !== "log" && kind !== "source" && kind !== "hits";
    const relevance = isProseOrData || (kind === "source" && isRequestNew) ? relevanceOf(choices, draft.focus) : [];
    const tokens = choices.reduce((sum, { clip }) => sum + clip.text.length / CHARACTERS_PER_TOKEN, 0);
    const recency = fading(draft.length - index);
    const heat = recency + SCORE.file * (isEdit ? SCORE.edit : 1) * (files.get(baseName(file ?? "")) ?? 0);
    const base =
      (SCORE.kinds[kind] * heat * (1 + 2 / (1 + tokens / SCORE.smallTokens))) /
      Math.sqrt(1 + tokens / (draft.room * SCORE.crowding));
    for (const [i, choice] of choices.entries()) {
      const standsOut = Math.max(LEAST_SHARE, 1 + SCORE.salience * choice.clip.salience);
      const asked = SCORE.request * (relevance[i] ?? 0) * Math.sqrt(recency);
      const mentioned = kind === "source" ? 0 : (heats[next++] ?? 0);
      choice.score = base * standsOut + SCORE.mention * mentioned + asked;
      const isRoutine = kind === "log" && !file && choice.clip.salience <= SCORE.routine && mentioned === 0;
      (isRoutine ? scored.routine : scored.clips).push(choice);
    }
    if (kind === "source") shareWithNeighbours(choices);
  }
  return scored;
}
