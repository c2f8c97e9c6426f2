import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { HoldallError } from "../../../base/errors.ts";
import type { Piece } from "../../../core/formats/index.ts";
import { isEstimated, refAt } from "../../../core/outline/conversation.ts";
import type { Asked } from "../ask/asked.ts";
import type { Result } from "../compare.ts";
import { about, type Recording } from "../recording.ts";
import type { Totals } from "../totals.ts";

// What the page is given, as JSON.

export type PageConversation = ReturnType<typeof pageConversation>;
export type PageEntry = PageConversation["entries"][number];
export type PagePiece = Pick<Piece, "kind" | "text" | "name">;

export interface PageIndex {
  /** What the page knows of each before it reads the whole of it. */
  conversations: { name: string; calls: number; totals: Totals[] }[];
  /** Of all conversations together. */
  totals: Totals[];
  asked?: Asked | undefined;
}

/** A browser parses the whole page before it shows any of it. */
const MOST_CHARACTERS = 256_000_000;

/** Where the build bundles `page/`. The path goes by the package's root, so that it holds from the source too. */
const BUNDLE = new URL("../../../../dist/apps/replay/inspector/page/", import.meta.url);

const built = (name: string): string => readFileSync(new URL(name, BUNDLE), "utf8");

/** With no `<` in it, no text can end its element. */
const dataElement = (id: string, value: PageConversation | PageIndex): string =>
  `<script type="application/json" id="${id}">${JSON.stringify(value).replaceAll("<", "\\u003c")}</script>\n`;

function pageCalls({ calls, mentions }: Recording, results: readonly Result[]) {
  const newest = new Map<string, number>();
  return calls.map(({ length, needs, quotes }, n) => {
    for (let index = calls[n - 1]?.length ?? 0; index < length; index++)
      for (const shown of mentions[index] ?? []) newest.set(shown, index);
    const lacked = results
      .flatMap((result) => result.calls[n] ?? [])
      .flatMap(({ missing, missingFields, missingLines }) => [...missing, ...missingFields, ...missingLines]);
    // For each value, field and line that some policy lacked, the newest entry that holds it.
    const origins = Array.from(new Set(lacked), (shown): [string, number] => [shown, newest.get(shown) ?? 0]);
    return { length, needs, quotedLines: quotes.length, origins };
  });
}

export function pageConversation(recording: Recording, results: Result[]) {
  const { conversation, pins } = recording;
  const { system, tools } = conversation.envelope.preamble;
  const policy: PagePiece[] = [
    ...system.map((text) => ({ name: "system", text })),
    ...pins.map((text) => ({ name: "pin", text })),
    ...tools.map((tool) => ({ name: "tool", text: JSON.stringify(tool) })),
  ].map((piece) => ({ kind: "text", ...piece }));
  const entries = conversation.outlines.map(({ role, tokens, pieces }, index) => ({
    role,
    ref: refAt(conversation, index),
    tokens,
    pieces: pieces.map(({ kind, text, name, media }): PagePiece => ({ kind, text, name: media?.kind ?? name })),
  }));
  return {
    about: `${about(recording)}${isEstimated(conversation) ? ". Token counts are estimated." : ""}`,
    /** What every call holds besides the entries: the request's own system text, its tools, and pins. */
    policy,
    /** The number of leading system entries, which every call sends. */
    lead: conversation.lead,
    entries,
    calls: pageCalls(recording, results),
    results,
  };
}

/** Gathers replays into one page that needs nothing but a browser. */
export class Inspector {
  readonly #listings: PageIndex["conversations"] = [];
  readonly #data: string[] = [];
  #characters = 0;

  add(name: string, recording: Recording, results: Result[]): void {
    const data = pageConversation(recording, results);
    const text = data.entries.flatMap(({ pieces }) => pieces).reduce((sum, piece) => sum + piece.text.length, 0);
    this.#requireRoom(text);
    const element = dataElement(`conversation-${this.#listings.length}`, data);
    this.#requireRoom(element.length);
    this.#characters += element.length;
    this.#listings.push({ name, calls: recording.calls.length, totals: results.map(({ totals }) => totals) });
    this.#data.push(element);
  }

  #requireRoom(characters: number): void {
    if (this.#characters + characters <= MOST_CHARACTERS) return;
    const message = `The page would have more than ${MOST_CHARACTERS} characters. Replay fewer conversations or budgets.`;
    throw new HoldallError("LIMIT_EXCEEDED", message);
  }

  /** The page, in parts. Its security policy lets it run its own script and style, and load nothing. */
  html(totals: Totals[], asked?: Asked): string[] {
    const [script, style] = [built("main.js"), built("style.css")];
    const only = (source: string): string => `'sha256-${hash("sha256", source, "base64")}'`;
    const security = `default-src 'none'; script-src ${only(script)}; style-src ${only(style)}`;
    const [head = "", body = ""] = built("index.html").split("</head>");
    return [
      `${head}<meta http-equiv="Content-Security-Policy" content="${security}">\n<style>${style}</style>\n</head>`,
      body.slice(0, body.indexOf("</body>")),
      dataElement("index", { conversations: this.#listings, totals, asked }),
      ...this.#data,
      `<script>${script}</script>\n</body>\n</html>\n`,
    ];
  }
}
