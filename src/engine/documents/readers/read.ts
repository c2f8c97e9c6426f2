// Tells what kind of document a file is, and has it read.

import { HoldallError } from "../../../base/errors.ts";
import { type Decoded, decodeText, guessWarning } from "../../../base/text/decode.ts";
import type { Warning } from "../../../base/warnings.ts";
import { type Layout, tooLarge, unreadable } from "../../../core/layout/layout.ts";
import { NOT_READ } from "../../../core/layout/notation.ts";
import { type Split, splitLayout } from "../split-layout.ts";

export type Content =
  | ({ kind: "html" | "csv" | "markdown" | "code" } & Decoded)
  | { kind: "pdf" | "docx" | "xlsx" | "pptx"; bytes: Uint8Array };

export interface SplitDocument {
  splits: Split[];
  /** Their messages continue a sentence that starts with the document's name. */
  warnings: Warning[];
}

const MOST_PAGES_LISTED = 20;

/** Each reader is loaded on first use. */
export async function layoutOf(content: Content): Promise<Layout> {
  switch (content.kind) {
    case "pdf":
      return (await import("./pdf.ts")).readPdf(content.bytes);
    case "docx":
      return (await import("./docx.ts")).readDocx(content.bytes);
    case "xlsx":
      return (await import("./xlsx.ts")).readXlsx(content.bytes);
    case "pptx":
      return (await import("./pptx.ts")).readPptx(content.bytes);
    case "html":
      // Menus are the same on every page of a site, and would match every query.
      return (await import("../../../core/layout/html.ts")).readPage(content.text, /^nav$/).content;
    case "csv":
      return (await import("./csv.ts")).readCsv(content.text);
    case "markdown":
      return (await import("./markdown.ts")).readMarkdown(content.text);
    case "code":
      return { text: content.text, marks: [], unit: "line" };
  }
}

function* warningsOf({ text, places, emptyPages = [] }: Layout): Generator<Warning> {
  const unread = new Set(places ? Array.from(text.matchAll(NOT_READ), ([mark]) => mark) : []);
  if (unread.size > 0)
    yield {
      code: "CONTENT_NOT_READ",
      message: `was read in part. Its text marks each gap: ${[...unread].join(", ")}.`,
    };
  if (emptyPages.length > 0) {
    const listed =
      emptyPages.slice(0, MOST_PAGES_LISTED).join(", ") + (emptyPages.length > MOST_PAGES_LISTED ? " and more" : "");
    const message = `has pages with no text: ${listed}. If they are scans, run text recognition (OCR) on it.`;
    yield { code: "PAGES_WITHOUT_TEXT", message };
  }
}

export async function splitContent(content: Content): Promise<SplitDocument> {
  const layout = await layoutOf(content);
  const guesses = "text" in content && content.guessed ? [guessWarning(content.guessed)] : [];
  return { splits: splitLayout(layout), warnings: [...guesses, ...warningsOf(layout)] };
}

/** Raise it when a reader or the splitting changes. Adding a document again then reads it anew. */
export const READING_VERSION = 3;
export const MOST_DOCUMENT_CHARACTERS = 16_000_000;
/** Pictures make up most of a large PDF or Office file. */
const MOST_PACKED_BYTES = 100_000_000;

/** Each is known by its name, or by the main part in its zip. */
const OFFICE = [
  { kind: "docx", program: "Word", ending: /\.do[ct][xm]?$/i, part: "word/document" },
  { kind: "xlsx", program: "Excel", ending: /\.xl[st][xm]?$/i, part: "xl/workbook.xml" },
  { kind: "pptx", program: "PowerPoint", ending: /\.p(pt|ps|ot)[xm]?$/i, part: "ppt/presentation" },
] as const;
const PACKED = /\.(pdf|(do[ct]|xl[st]|pp[ts]|pot)[xm])$/i;
const HTML = /\.(x?html?)$/i;
const WHOLE_PAGE = /^\s{0,64}<(!doctype html|html)[\s>]/i;
/** In these, `#` starts a comment or a directive, and no heading. */
const CODE =
  /\.(py|rb|pl|r|jl|exs?|sh|bash|zsh|fish|ps1|ya?ml|toml|ini|cfg|conf|env|properties|tf|mk|cmake|nix|php|graphql|[ch](pp)?|cs|go|rs|java|kt|swift|[cm]?[jt]sx?|css|sql|jsonl?|xml|log)$|(^|[/\\])(Makefile|Dockerfile)$/i;
/** Encrypted Office files, and those from before 2007, are both in this container. */
const COMPOUND_FILE = "\xd0\xcf\x11\xe0";

export function checkFileSize(name: string, bytes: number): void {
  const most = PACKED.test(name) ? MOST_PACKED_BYTES : MOST_DOCUMENT_CHARACTERS;
  if (bytes > most) throw tooLarge(`is larger than ${most} bytes`);
}

export function contentOfText(name: string, written: string): Content {
  const text = written.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  if (/\.[ct]sv$/i.test(name)) return { kind: "csv", text };
  if (CODE.test(name) && !/^https?:/.test(name)) return { kind: "code", text };
  return { kind: HTML.test(name) || WHOLE_PAGE.test(text) ? "html" : "markdown", text };
}

/** A file's first bytes outrank its name, since uploads are often saved without one. */
export async function contentOfFile(name: string, bytes: Buffer): Promise<Content> {
  const start = bytes.toString("latin1", 0, 1024);
  if (start.startsWith("%PDF-") || /\.pdf$/i.test(name)) return { kind: "pdf", bytes };
  const named = OFFICE.find(({ ending }) => ending.test(name));
  if (named && start.startsWith(COMPOUND_FILE))
    throw unreadable(
      `is encrypted, or is in ${named.program}'s old format. Save it as .${named.kind}, without a password.`,
    );
  // The zip's directory is at its end. Before that may stand a workbook that a chart is drawn from.
  const inside = start.startsWith("PK\x03\x04") ? OFFICE.map(({ part }) => bytes.lastIndexOf(part)) : [];
  const office = OFFICE[inside.indexOf(Math.max(0, ...inside))] ?? (PACKED.test(name) ? named : undefined);
  if (office) return { kind: office.kind, bytes };
  if (start.startsWith("{\\rtf")) throw unreadable("is in Rich Text Format. Save it as .docx.");
  const decoded = await decodeText(bytes, /<meta[^>]*charset|<\?xml[^>]*encoding/i.test(start));
  if (!decoded) throw unreadable("is not text: it holds binary data. Convert it to text, PDF, .docx, .xlsx or .pptx.");
  return { ...decoded, ...contentOfText(name, decoded.text) };
}

/** Runs a reader, and completes the sentence of its fault with the document's name. */
export async function reading<T>(name: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof HoldallError ? new HoldallError(error.code, `${name} ${error.message}`) : error;
  }
}
