// The ids and paths that no quoted clip holds. They are listed alone, so that none can seem to own another.
import { findNames, MOST_SEARCHED, type Names, namesOf, namesOfClip } from "../clips/names.ts";
import type { Choice } from "../clips/selection.ts";
import type { Tokenizer } from "../tokens/counter.ts";
import type { Event, Placed } from "./events.ts";
import { LOOK_BACK, MENTION, NAME } from "./tuning.ts";
import { crowding, fading } from "./working-set.ts";

const HEADING = "Also named:";
/** A longer piece is a dump. The model's own pieces get more, since a call often names its target beside a payload. */
const LONGEST_REMARK = { call: 2000, model: 2000, user: 400, tool: 400 };
const MISSES = 20;

type Mention = Omit<Placed, "position"> & { by: keyof typeof MENTION };

function mentionsOf(event: Event): Mention[] {
  const { piece, index, sent } = event;
  if (event.kind === "speech") return [{ piece, index, sent, by: event.by === "user" ? "user" : "model" }];
  const { result } = event;
  const call: Mention = { piece, index, sent, by: "call" };
  return result ? [{ piece: result.piece, index: result.index, sent: result.sent, by: "tool" }, call] : [call];
}

/** The names that are no longer sent, most likely to be needed for their size first. */
export function rankNames(
  events: readonly Event[],
  length: number,
  tokens: number,
  clips: readonly Choice[],
): string[] {
  const scores = new Map<string, { name: string; score: number }>();
  const shown: Names[] = [];
  // Dumps have their own limit, so that they cannot crowd out what was said and done long ago.
  const searched = (perToken: number): number => Math.max(LOOK_BACK.least, tokens * perToken);
  const unsearched = { dumps: searched(LOOK_BACK.dumps), rest: searched(LOOK_BACK.names) };
  for (let i = events.length - 1; i >= 0; i--) {
    const event = events[i] as Event;
    if (event.sent === null && unsearched.dumps <= 0 && unsearched.rest <= 0) continue;
    for (const { piece, index, sent, by } of mentionsOf(event)) {
      if (sent !== null) shown.push(sent === true ? namesOf(piece) : findNames(sent));
      const pool = piece.text.length > LONGEST_REMARK[by] ? "dumps" : "rest";
      if (sent === true || unsearched[pool] <= 0) continue;
      unsearched[pool] -= Math.min(piece.text.length, MOST_SEARCHED);
      const names = namesOf(piece);
      const weight = MENTION[by] * fading(length - index) * crowding(names.size);
      names.forEach((kind, name) => {
        const known = scores.get(name);
        if (known) known.score += weight * NAME.kinds[kind];
        else scores.set(name, { name, score: weight * NAME.kinds[kind] });
      });
    }
  }
  // The best clips that did not fit hold what is most likely to be needed.
  for (const { clip, score } of clips) {
    const names = namesOfClip(clip);
    const weight = NAME.clip * score * crowding(names.size);
    for (const [name, kind] of names) {
      const known = scores.get(name);
      if (known) known.score += weight * NAME.kinds[kind];
    }
  }
  for (const names of shown) for (const name of names.keys()) scores.delete(name);
  const hidden = [...scores.values()];
  for (const each of hidden) each.score /= Math.sqrt(2 + each.name.length / 4);
  return hidden.sort((a, b) => b.score - a.score).map(({ name }) => name);
}

/** One line of at most about `tokens`, with the best of the names that `quoted` lacks. It is empty if there are none. */
export function looseNames(ranked: readonly string[], quoted: string, tokens: number, count: Tokenizer): string {
  const shown = new Set<string>();
  // A path also shows its file name, and `self.load_all` shows `load_all`.
  const show = (name: string): void => {
    shown.add(name);
    for (let i = 0; i < name.length; i++) if (name[i] === "/" || name[i] === ".") shown.add(name.slice(i + 1));
  };
  for (const name of findNames(quoted).keys()) show(name);
  const chosen: string[] = [];
  let left = tokens - count(`${HEADING}\n`);
  let misses = 0;
  for (const name of ranked) {
    if (shown.has(name)) continue;
    const cost = count(` ${name}`);
    if (cost <= left) {
      left -= cost;
      chosen.push(name);
      show(name);
    } else if (++misses > MISSES) break;
  }
  return chosen.length > 0 ? `${HEADING} ${chosen.sort().join(" ")}` : "";
}
