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

/** The clips of all sources, best first. */
export function rankClips(sources: readonly Source[], { names, files }: WorkingSet, draft: DigestDraft): Choice[] {
  const groups = sources.map(({ root }) => choicesIn(root));
  const all = groups.flat();
  const hotNames = all.map(({ clip }) => [...namesOf(clip).keys()].filter((name) => names.has(name)));
  const holders = tally(hotNames.flat());
  let next = 0;
  for (const [s, { kind, index, file }] of sources.entries()) {
    const choices = groups[s] ?? [];
    const relevance = kind === "source" || kind === "log" ? [] : relevanceOf(choices, draft.focus);
    const size = choices.reduce((sum, { clip }) => sum + clip.text.length / 4, 0);
    const recency = fading(draft.length - index);
    const fileHeat = file ? RANK.file * (files.get(baseName(file)) ?? 0) * Math.sqrt(recency) : 0;
    const base = (recency + fileHeat) / Math.sqrt(1 + size / (draft.room * RANK.crowding));
    for (const [i, choice] of choices.entries()) {
      const heat = (hotNames[next++] ?? []).reduce(
        (sum, name) => sum + (names.get(name) ?? 0) / (holders.get(name) ?? 1),
        0,
      );
      const own = base * Math.max(0.1, 1 + RANK.salience * choice.clip.salience) + RANK.names * heat;
      let owner = choice.owner;
      while (owner?.clip.isHeading) owner = owner.owner;
      const inherited = owner?.owner ? RANK.owner * owner.score : 0;
      choice.score = Math.max(
        inherited,
        RANK.kinds[kind] * own + RANK.request * (relevance[i] ?? 0) * Math.sqrt(recency),
      );
    }
  }
  return bestFirst(all);
}
