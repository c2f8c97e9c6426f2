// Ranks the clips of all that was cut by the working set.
import type { Kind } from "../clips/clip.ts";
import { relevanceOf } from "../clips/focus.ts";
import { namesOf } from "../clips/names.ts";
import { tally } from "../clips/readers/lines.ts";
import { type Choice, choicesIn } from "../clips/selection.ts";
import type { DigestDraft } from "./draft.ts";
import { RANK } from "./tuning.ts";
import { baseName, fading, type WorkingSet } from "./working-set.ts";

/** The clips of one text, with what they are ranked by. */
export interface Source {
  root: Choice;
  kind: Kind;
  index: number;
  file?: string | undefined;
}

/** The own fields of the record that a clip is a part of. */
function recordAbove(choice: Choice): Choice | undefined {
  let owner = choice.owner;
  while (owner && !owner.clip.identity) owner = owner.owner;
  const record = owner?.clip.isHeading ? owner.parts[0] : owner;
  return record === choice ? undefined : record;
}

/** The heat of the names that each clip mentions. The clips that mention a name share its heat. */
function mentionHeats(choices: readonly Choice[], names: WorkingSet["names"]): number[] {
  const hot = choices.map(({ clip }) => [...namesOf(clip).keys()].filter((name) => names.has(name)));
  const holders = tally(hot.flat());
  return hot.map((list) => list.reduce((sum, name) => sum + (names.get(name) ?? 0) / (holders.get(name) ?? 1), 0));
}

/** Scores each clip by its source, by how it stands out there, and by what it mentions. */
function scoreClips(sources: readonly Source[], { names, files }: WorkingSet, draft: DigestDraft): Choice[] {
  const groups = sources.map(({ root }) => choicesIn(root));
  const all = groups.flat();
  const heats = mentionHeats(all, names);
  // Code has many words in common with any request, so they count only while the request is new.
  const isAsking = draft.length - draft.request.index <= RANK.askingEntries;
  let next = 0;
  for (const [s, { kind, index, file }] of sources.entries()) {
    const choices = groups[s] ?? [];
    const relevance = kind === "log" || (kind === "source" && !isAsking) ? [] : relevanceOf(choices, draft.focus);
    const size = choices.reduce((sum, { clip }) => sum + clip.text.length / 4, 0);
    const recency = fading(draft.length - index);
    const fileHeat = file ? RANK.file * (files.get(baseName(file)) ?? 0) * recency ** RANK.fileAge : 0;
    const base = (RANK.kinds[kind] * (recency + fileHeat)) / Math.sqrt(1 + size / (draft.room * RANK.crowding));
    for (const [i, choice] of choices.entries()) {
      const standsOut = Math.max(0.1, 1 + RANK.salience * choice.clip.salience);
      const asked = RANK.request * (relevance[i] ?? 0) * Math.sqrt(recency);
      choice.score = base * standsOut + RANK.mention * (heats[next++] ?? 0) + asked;
    }
  }
  return all;
}

/** The length of what would be sent with a clip: its headers, its call's line and what they need. */
function frameLength({ owner, needs = [] }: Choice): number {
  const needed = needs.reduce((sum, { taken, clip }) => sum + (taken ? 0 : clip.text.length), 0);
  return needed + (owner && !owner.taken ? owner.clip.text.length + frameLength(owner) : 0);
}

/**
 * The clips in the order in which to take them, the most worth for their size first. Take each before asking for the
 * next: a record is worth less once another of its id is taken, and costs less once its header is.
 */
export function* rankClips(sources: readonly Source[], set: WorkingSet, draft: DigestDraft): Generator<Choice> {
  const all = scoreClips(sources, set, draft);
  const known = new Set(set.inView);
  const heatOf = ({ clip: { identity } }: Choice): number => {
    const heats = identity?.values.map((id) => (known.has(id) ? RANK.again : 1) * (RANK.named * (set.names.get(id) ?? 0) + RANK.record)) ?? [0];
    return heats.reduce((sum, heat) => sum + heat) / heats.length ** RANK.many;
  };
  const worthOf = (choice: Choice): number => {
    const record = choice.clip.identity && recordAbove(choice);
    const inherited = record ? RANK.owner * (set.names.get(record.clip.identity?.values[0] ?? "") ?? 0) : 0;
    const size = RANK.length + choice.clip.text.length + RANK.frame * frameLength(choice);
    return (choice.score + heatOf(choice) + inherited) / size ** RANK.size;
  };

  const worths = new Map(all.map((choice) => [choice, worthOf(choice)]));
  const waiting = all.sort((a, b) => (worths.get(a) ?? 0) - (worths.get(b) ?? 0));
  while (waiting.length > 0) {
    // Worth changes little, so only the best few are weighed again.
    let best = waiting.length - 1;
    let most = 0;
    for (let i = best; i >= Math.max(0, waiting.length - RANK.weighed); i--) {
      const worth = worthOf(waiting[i] as Choice);
      if (worth > most) [best, most] = [i, worth];
    }
    const [choice] = waiting.splice(best, 1) as [Choice];
    yield choice;
    choice.score = most;
    if (choice.taken) for (const id of choice.clip.identity?.values ?? []) known.add(id);
  }
}
