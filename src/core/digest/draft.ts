// What the parts of a digest share while it is being written.
import { type Focus, focusOn } from "../clips/focus.ts";
import { Selection } from "../clips/selection.ts";
import { type Conversation, refAt } from "../outline/conversation.ts";
import type { Tokenizer } from "../tokens/counter.ts";
import type { Event } from "./events.ts";
import type { Refs } from "./lines.ts";
import { Timeline } from "./timeline.ts";

export interface QuoteSettings {
  recallTool: string | undefined;
  /** The index of the user's newest message, or -1, and whether that is sent after the digest. */
  request: { index: number; follows: boolean };
  /** The caller's rules, by the name of the tool. For such a tool the conventions do not hold. */
  toolRules: ReadonlyMap<string, { shorten?: ((text: string, tokens: number) => string) | undefined }>;
}

export interface DigestDraft extends Refs, QuoteSettings {
  events: readonly Event[];
  /** The length of the history. */
  length: number;
  /** The tokens that the parts share. */
  room: number;
  timeline: Timeline;
  selection: Selection;
  /** What the user's newest message asks about. */
  focus: Focus;
  count: Tokenizer;
}

export function createDraft(
  conversation: Conversation,
  events: readonly Event[],
  length: number,
  room: number,
  settings: QuoteSettings,
): DigestDraft {
  const count = conversation.meter.text;
  const asked = conversation.outlines[settings.request.index]?.pieces.filter(({ kind }) => kind === "text") ?? [];
  let focus: Focus | undefined;
  return {
    ...settings,
    events,
    length,
    room,
    timeline: new Timeline(),
    selection: new Selection(count),
    get focus() {
      focus ??= focusOn(asked.map(({ text }) => text));
      return focus;
    },
    refOf: (index) => refAt(conversation, index),
    count,
  };
}
