// Ranks the clips of all that was cut by the working set.
import type { Kind } from "../clips/clip.ts";
import { relevanceOf } from "../clips/focus.ts";
import { namesOf } from "../clips/names.ts";
import { tally } from "../clips/readers/lines.ts";
import { bestFirst, type Choice, choicesIn } from "../clips/selection.ts";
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

/** The heat of the names in each clip. A name's own record gets all of it, and the clips that only mention it share a part. */
function heatsOf(choices: readonly Choice[], names: WorkingSet["names"]): number[] {
  const hot = choices.map(({ clip }) => [...namesOf(clip).keys()].filter((name) => names.has(name)));
  const holders = tally(hot.flat());
  const records = new Map<string, number>();
  return choices.map(({ clip: { identity } }, i) => {
    const mentions = (hot[i] ?? []).reduce((sum, name) => sum + (names.get(name) ?? 0) / (holders.get(name) ?? 1), 0);
    if (!identity) return RANK.mention * mentions;
    // The newest record of an id counts most.
    const ranks = identity.values.map((id) => (records.get(id) ?? 0) + 1);
    const heats = identity.values.map((id, n) => {
      records.set(id, ranks[n] ?? 1);
      return (RANK.named * (names.get(id) ?? 0) + RANK.record) / (ranks[n] ?? 1) ** RANK.older;
    });
    return RANK.mention * mentions + heats.reduce((sum, heat) => sum + heat) / heats.length ** RANK.many;
  });
}

/** A clip's share of the header that it is sent under. */
const frameLength = ({ owner }: Choice): number =>
  owner ? (frameLength(owner) + RANK.frame * owner.clip.text.length) / Math.min(owner.parts.length, 2) : 0;

/** The own fields of the record that a clip is a part of. */
function recordAbove(choice: Choice): Choice | undefined {
  let owner = choice.owner;
  while (owner && !owner.clip.identity) owner = owner.owner;
  const record = owner?.clip.isHeading ? owner.parts[0] : owner;
  return record === choice ? undefined : record;
}

/** The clips of all sources, which come newest first. The best for their size come first. */
export function rankClips(sources: readonly Source[], { names, files }: WorkingSet, draft: DigestDraft): Choice[] {
  const groups = sources.map(({ root }) => choicesIn(root));
  const all = groups.flat();
  const heats = heatsOf(all, names);
  let next = 0;
  for (const [s, { kind, index, file }] of sources.entries()) {
    const choices = groups[s] ?? [];
    const relevance = kind === "source" || kind === "log" ? [] : relevanceOf(choices, draft.focus);
    const size = choices.reduce((sum, { clip }) => sum + clip.text.length / 4, 0);
    const recency = fading(draft.length - index);
    const fileHeat = file ? RANK.file * (files.get(baseName(file)) ?? 0) * recency ** RANK.fileAge : 0;
    const base = (recency + fileHeat) / Math.sqrt(1 + size / (draft.room * RANK.crowding));
    for (const [i, choice] of choices.entries()) {
      const own =
        base *
          (choice.clip.identity || (kind !== "json" && kind !== "table") ? 1 : RANK.nameless) *
          Math.max(0.1, 1 + RANK.salience * choice.clip.salience) +
        (heats[next++] ?? 0);
      const inherited = choice.clip.identity ? RANK.owner * (recordAbove(choice)?.score ?? 0) : 0;
      choice.score = inherited + RANK.kinds[kind] * own + RANK.request * (relevance[i] ?? 0) * Math.sqrt(recency);
    }
  }
  for (const choice of all)
    choice.score /= (1 + (choice.clip.text.length + frameLength(choice)) / RANK.length) ** RANK.size;
  return bestFirst(all);
}
