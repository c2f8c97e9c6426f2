// The picked call's request, entry by entry.
import { grouped } from "../../../../base/text/grouped.ts";
import type { Digest, Return, Stay } from "../../run.ts";
import type { PagePiece } from "../inspector.ts";
import { type Child, caption, element, quiet } from "./dom.ts";
import { foldedList, row } from "./row.ts";
import { excerptAtMatch, preview, textBlock } from "./texts.ts";
import {
  digestAt,
  entryAt,
  type Fate,
  fateOf,
  lengthAt,
  readTexts,
  returnsAt,
  sentTexts,
  staysAt,
  type View,
} from "./view.ts";

const PREVIEW_LENGTH = 160;

const badge = (fate: string): HTMLElement => element("span", { className: `fate ${fate}` }, fate);

function pieceBlocks({ kind, name, text }: PagePiece, sent: string | null): Child[] {
  const label = kind === "text" ? (name ?? kind) : [kind, name].filter(Boolean).join(" ");
  const original = text ? textBlock(text) : caption("It has no text.");
  if (sent === text) return [caption(label), original];
  if (sent === null) return [caption(`${label}, not sent:`), original];
  return [caption(`${label}, sent as:`), textBlock(sent), caption("The original:"), original];
}

function openingOf(pieces: readonly PagePiece[]): string {
  return pieces
    .filter(({ kind }) => kind !== "reasoning" || pieces.length === 1)
    .map(({ name, text }) => `${name ?? ""} ${text.slice(0, PREVIEW_LENGTH)}`)
    .join(" ")
    .slice(0, PREVIEW_LENGTH);
}

function firstMatchIn(pieces: readonly PagePiece[]): string | undefined {
  return pieces
    .flatMap((piece) => readTexts(piece, piece.text))
    .map((text) => excerptAtMatch(text, PREVIEW_LENGTH))
    .find((excerpt) => excerpt !== undefined);
}

/** A row among the search's results previews the match instead of the entry's opening. */
export function entryRow(view: View, index: number, stay: Stay | undefined, isSearchResult = false): HTMLElement {
  const entry = entryAt(view, index);
  const { role, tokens, ref, pieces } = entry;
  const size = stay?.edits ? `${grouped(stay.tokens)} of ${grouped(tokens)}` : grouped(tokens);
  const shown = (isSearchResult && firstMatchIn(pieces)) || openingOf(pieces);
  const summary = [badge(fateOf(stay)), quiet(`${index} · ${role} · ${size} tokens`), preview(shown)];
  return row(`entry ${index}`, summary, () => {
    const sent = stay && sentTexts(entry, stay);
    const blocks = pieces.flatMap((piece, i) => pieceBlocks(piece, sent?.[i] ?? null));
    return fateOf(stay) === "kept" ? blocks : [...blocks, caption(`ref ${ref}`)];
  });
}

function digestRow({ text, tokens, from }: Digest): HTMLElement {
  const summary = [badge("digest"), quiet(`${grouped(tokens)} tokens · written at call ${grouped(from + 1)}`)];
  return row("digest", summary, () => [textBlock(text)], true);
}

function returnRow({ text, tokens, index, from }: Return, open: boolean): HTMLElement {
  const about = `${grouped(tokens)} tokens · cut earlier, and sent beside entry ${index} since call ${grouped(from + 1)}`;
  return row(`returned ${index}`, [badge("returned"), quiet(about)], () => [textBlock(text)], open);
}

function policyRow(pieces: readonly PagePiece[]): HTMLElement {
  const names = [...new Set(pieces.map(({ name }) => (name === "system" ? "system prompt" : `${name}s`)))];
  return row("policy", [badge("kept"), quiet(names.join(", "))], () =>
    pieces.flatMap((piece) => pieceBlocks(piece, piece.text)),
  );
}

/** Longer runs of one fate are folded into a row, apart from the newest entries. The rows at both ends always show. */
const LONGEST_RUN = { kept: 24, shortened: 24, dropped: 3 };
const SHOWN_AT_ENDS = 12;

interface Stretch {
  fate: Fate;
  indexes: number[];
}

export const rangeName = (indexes: readonly number[]): string => `entries ${indexes[0]} to ${indexes.at(-1)}`;

export function windowRows(view: View): HTMLElement[] {
  const [stays, digest] = [staysAt(view, view.call), digestAt(view, view.call)];
  const length = lengthAt(view, view.call);
  const returns = returnsAt(view, view.call);
  const rowOf = (index: number): HTMLElement => {
    const entry = entryRow(view, index, stays.get(index));
    const note = returns.get(index);
    return note ? element("div", {}, entry, returnRow(note, note.from === view.call)) : entry;
  };

  function rowsOf(from: number, to: number): HTMLElement[] {
    const stretches: Stretch[] = [];
    for (let index = from; index < to; index++) {
      const [fate, last] = [fateOf(stays.get(index)), stretches.at(-1)];
      const opensNewest = index === length - SHOWN_AT_ENDS && fate !== "dropped";
      if (last?.fate === fate && !opensNewest) last.indexes.push(index);
      else stretches.push({ fate, indexes: [index] });
    }
    const lines = stretches.flatMap(({ fate, indexes }) =>
      indexes.length > LONGEST_RUN[fate] ? [{ fate, indexes }] : indexes.map((index) => ({ fate, indexes: [index] })),
    );
    const lineRow = ({ fate, indexes }: Stretch): HTMLElement => {
      if (indexes.length === 1) return rowOf(indexes[0] ?? 0);
      const label = quiet(`${grouped(indexes.length)} ${rangeName(indexes).replace(" ", ", ")}`);
      const folded = row(`${fate} from ${indexes[0]}`, [badge(fate), label], () =>
        foldedList(indexes, rowOf, rangeName),
      );
      folded.dataset.range = rangeName(indexes);
      return folded;
    };
    const nameOf = (range: readonly Stretch[]): string => rangeName(range.flatMap(({ indexes }) => indexes));
    const [first, last] = [lines.splice(0, SHOWN_AT_ENDS), lines.splice(-SHOWN_AT_ENDS)];
    return [...first.map(lineRow), ...foldedList(lines, lineRow, nameOf), ...last.map(lineRow)];
  }

  const { policy } = view.conversation;
  return [
    ...(policy.length > 0 ? [policyRow(policy)] : []),
    ...(digest
      ? [...rowsOf(0, digest.after + 1), digestRow(digest), ...rowsOf(digest.after + 1, length)]
      : rowsOf(0, length)),
  ];
}
