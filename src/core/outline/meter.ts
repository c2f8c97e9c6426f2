import type { Piece, Preamble } from "../formats/index.ts";
import { checkedCounter, familyCounter, type Tokenizer } from "../tokens/counter.ts";
import type { Family } from "../tokens/families.ts";
import { type Cost, mediaCost } from "../tokens/media-cost.ts";
import { outputSchemaText, toolText } from "../tokens/tool-cost.ts";

/** The guess for a built-in tool's prompt, a stored item, or reasoning kept on the server. */
const UNSEEN_TOKENS = 1000;

/** Prices the parts of a request for one model. A request costs the sum of its preamble and entries. */
export interface Meter {
  family: Family;
  text: Tokenizer;
  /** Text is counted by the model's own tokenizer, or by the caller's. */
  exact: boolean;
  /** The framing of one entry. It also pays for the separator when two entries are joined. */
  entry: number;
  piece(piece: Piece): Cost;
  preamble(preamble: Preamble): PreambleCost;
}

export interface PreambleCost extends Cost {
  /** The part of `tokens` that tool definitions and the output schema take. */
  tools: number;
}

/** An edit is counted as it is made, checked and applied. */
function rememberingLast(count: Tokenizer): Tokenizer {
  let last: { text: string; tokens: number } | undefined;
  return (text) => {
    if (last?.text !== text) last = { text, tokens: count(text) };
    return last.tokens;
  };
}

export function createMeter(family: Family, tokenizer: Tokenizer | undefined, mediaDetail: string | undefined): Meter {
  const text = rememberingLast(tokenizer === undefined ? familyCounter(family) : checkedCounter(tokenizer));
  const entry = tokenizer ? Math.max(family.entry, text("\n\n") + 2) : family.entry;

  function piece({ kind, text: content, name, media, sealed = 0, remote = false }: Piece): Cost {
    if (media) return mediaCost(media, family, mediaDetail);
    const readable = content ? text(content) : 0;
    const encrypted = Math.ceil(Math.max(0, sealed - family.sealedOverhead) / family.sealedPerToken);
    // A signature encrypts the reasoning that the text shows or summarises: one cost, seen two ways.
    const body = kind === "reasoning" ? Math.max(readable, encrypted) : readable + encrypted;
    const framing = kind === "call" || kind === "result" ? family[kind] + (name ? text(name) : 0) : 0;
    return { tokens: body + framing + (remote ? UNSEEN_TOKENS : 0), unknown: remote || sealed > 0 };
  }

  function preamble({
    system,
    tools,
    forcesTool,
    viaChat,
    thinks,
    outputSchema,
    hiddenOutputSchema,
  }: Preamble): PreambleCost {
    const unseen = tools.filter((tool) => tool.hidden).length + Number(hiddenOutputSchema === true);
    let toolTokens = unseen * UNSEEN_TOKENS;
    if (tools.length > 0)
      toolTokens += (forcesTool ? family.forcedTools : family.tools) + (viaChat ? family.chatTools : 0);
    for (const tool of tools) toolTokens += family.perTool + text(toolText(tool, family.schemaStyle));
    if (outputSchema) toolTokens += family.outputSchema + text(outputSchemaText(outputSchema, family.schemaStyle));
    const systemTokens = system.reduce((sum, part) => sum + text(part), system.length > 0 ? entry : 0);
    return {
      tokens: family.request + (thinks ? family.thinking : 0) + systemTokens + toolTokens,
      tools: toolTokens,
      unknown: unseen > 0,
    };
  }

  return { family, text, exact: family.exact || tokenizer !== undefined, entry, piece, preamble };
}
