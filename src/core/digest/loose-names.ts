// The names that no quoted clip holds. A name with nothing beside it helps little, so each stands under what it is: an id
// under its field's name, and a word of code under its file or command. Any other is left to recall.
import { firstWords } from "../../base/text/boundary.ts";
import { findNames, type NameKind, type Names, namesOf } from "../clips/names.ts";
import { isPage } from "../clips/readers/html.ts";
import type { Tokenizer } from "../tokens/counter.ts";
import type { Event, Placed } from "./events.ts";
import { baseName, withoutCd } from "./invocation.ts";
import { outcomeOf } from "./outcome.ts";
import { PATH_WORTH } from "./tuning.ts";
import { crowding, fading, type WorkingSet } from "./working-set.ts";

const HEADING = "Also seen, by field or source:";
const PATHS = "paths";
/** More of one field would be a list of routine rows. */
const MOST_OF_FIELD = 16;
const MISSES = 20;
/** The key before a value, or before the list that it is in. It is matched backwards from the value. */
const KEY_BEFORE = /(?<=(?<!\\)([A-Za-z_][\w-]{0,40})\\?["']?(?:: ?|=)(?:\[[^[\]{}]{0,400})?\\?["']?)/y;

interface LooseName {
  name: string;
  kind: NameKind;
  score: number;
  /** Its newest mentions. */
  events: Event[];
}

/** The names that are no longer sent, most likely to be needed for their size first. It takes events newest first. */
export function rankNames(events: readonly Event[], length: number, { files, paths }: WorkingSet): LooseName[] {
  // However long ago a file was read, the model must be able to read it again.
  const found = new Map<string, LooseName>(
    [...paths].map((name) => [name, { name, kind: "path", score: files.get(baseName(name)) ?? 0, events: [] }]),
  );
  const shown: Names[] = [];
  for (const event of events) {
    const pieces: Placed[] = event.kind === "action" && event.result ? [event.result, event] : [event];
    for (const placed of pieces) {
      const { index, sent } = placed;
      const piece = (placed !== event && event.kind === "action" && outcomeOf(event)?.body) || placed.piece;
      if (sent !== null) shown.push(sent === true ? namesOf(piece) : findNames(sent));
      // A page's markup holds what it hides too.
      if (
        sent === true ||
        (placed !== event && isPage(piece.text, event.kind === "action" ? event.invocation.origin : {}))
      )
        continue;
      const names = namesOf(piece);
      const { file, fileName = "" } = event.kind === "action" ? event.invocation : {};
      const heat = fading(length - index) + (files.get(fileName) ?? 0);
      const weight = heat * crowding(names.size);
      names.forEach((shape, name) => {
        // A path within a file is an import or a link, and means something only there.
        const kind = shape === "path" && file && name !== file ? "word" : shape;
        // A link says nothing without what stood beside it, unless someone has used it.
        const isLooseLink = placed !== event && name.startsWith("http");
        if (isLooseLink || kind === "time" || kind === "capitals" || (kind !== "path" && /^(\.\w|[+@]\D)/.test(name)))
          return;
        let known = found.get(name);
        if (!known) {
          known = { name, kind, score: 0, events: [] };
          found.set(name, known);
        }
        if (kind === "path") known.kind = kind;
        known.score += (weight * (kind === "path" ? PATH_WORTH : 1)) / Math.sqrt(2 + name.length / 4);
        if (known.events.length < 3) known.events.push(event);
      });
    }
  }
  for (const names of shown) for (const name of names.keys()) found.delete(name);
  return [...found.values()].sort((a, b) => b.score - a.score);
}

function labelIn(event: Event, name: string): string | undefined {
  if (event.kind === "speech") return `from the ${event.by}`;
  const { file, fileName, command, tool } = event.invocation;
  if (file) return `in ${firstWords(fileName, 60)}`;
  if (command) return `in ${tool}(${firstWords(withoutCd(command), 50)})`;
  const text = event.piece.text.includes(name) ? event.piece.text : (outcomeOf(event)?.body.text ?? "");
  KEY_BEFORE.lastIndex = text.indexOf(name);
  const key = KEY_BEFORE.exec(text)?.[1] ?? "";
  // A figure or a date from a result means nothing without the record that it belongs to.
  const isFigure = text !== event.piece.text && /^[\d./-]+$/.test(name) && !/(id|number|code)s?$/i.test(key);
  return isFigure ? undefined : key;
}

/** What a name may stand under, best first. */
function labelsOf({ name, kind, events }: LooseName): string[] {
  if (kind === "path") return [PATHS];
  const labels: string[] = [];
  for (const event of events) {
    const label = labelIn(event, name);
    if (label) labels.push(label.replaceAll("\u0085", " "));
  }
  return labels.sort((a, b) => Number(a.includes(" ")) - Number(b.includes(" ")));
}

/** At most about `tokens`, with the best of the names that `quoted` lacks. It is empty if there are none. */
export function looseNames(ranked: readonly LooseName[], quoted: string, tokens: number, count: Tokenizer): string {
  const shown = new Set<string>();
  // A path also shows its file name, and `self.load_all` shows `load_all`.
  const show = (name: string): void => {
    shown.add(name);
    for (let i = 0; i < name.length; i++) if (name[i] === "/" || name[i] === ".") shown.add(name.slice(i + 1));
  };
  for (const name of findNames(quoted).keys()) show(name);
  const lists = new Map<string, string[]>();
  let left = tokens - count(`${HEADING}\n`);
  let misses = 0;
  for (const each of ranked) {
    const labels = shown.has(each.name) ? [] : labelsOf(each);
    const label = labels.find((one) => lists.has(one)) ?? labels[0];
    const list = lists.get(label ?? "") ?? [];
    if (!label || (each.kind === "id" && !label.includes(" ") && list.length >= MOST_OF_FIELD)) continue;
    const cost = count(` ${each.name}`) + (list.length > 0 ? 0 : count(`  ${label}:\n`));
    if (cost <= left) {
      left -= cost;
      list.push(each.name);
      lists.set(label, list);
      show(each.name);
    } else if (++misses > MISSES) break;
  }
  const lines = [...lists].map(([label, names]) => `  ${label}: ${names.sort().join(" ")}`);
  return lines.length > 0 ? [HEADING, ...lines.sort()].join("\n") : "";
}
