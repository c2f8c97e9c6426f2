import { invalidRequest } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json/object.ts";
import { type History, readHistory } from "./history.ts";
import { RECALL_TOOL_NAME, refOf } from "./marks.ts";
import type { Mentions } from "./mentions.ts";
import type { PreambleCost } from "./meter.ts";
import { type Outline, readOutline } from "./outline.ts";
import type { Pairing, ToolCall } from "./pairing.ts";
import { type CountOptions, type OpenedRequest, openRequest } from "./request.ts";

/** A request, read and sized. */
export interface Conversation extends OpenedRequest, History {
  preamble: PreambleCost;
  entries: readonly JsonObject[];
}

export function conversationOf(opened: OpenedRequest, history: History): Conversation {
  // Reading the outlines showed each entry to be an object.
  const entries = opened.envelope.entries as readonly JsonObject[];
  // V8 gives each object that opens with a spread a shape of its own, and `Object.assign` makes a slow dictionary of so many.
  return { entries, preamble: history.seenPreamble.cost, ...opened, ...history };
}

/** Reads all of a request, and keeps nothing. A conversation that goes on needs an owner. */
export function readConversation(request: unknown, options: CountOptions): Conversation {
  const opened = openRequest(request, options);
  return conversationOf(opened, readHistory(opened, undefined).history);
}

/** The outline of an entry that Holdall made. */
export const outlineOfEntry = ({ wire, addedMeter }: Conversation, entry: JsonObject): Outline =>
  readOutline(entry, "entry", wire, addedMeter);

export const sizeOfEntry = (conversation: Conversation, entry: JsonObject): number =>
  outlineOfEntry(conversation, entry).tokens;

export const sizeOfMessage = (conversation: Conversation, text: string): number =>
  sizeOfEntry(conversation, conversation.wire.say("user", text));

export function outlineAt({ outlines }: Conversation, index: number): Outline {
  return outlines[index] as Outline;
}

export function entryAt({ entries }: Conversation, index: number): JsonObject {
  return entries[index] as JsonObject;
}

/** The system prompt and the tools, in the request's own fields and in its leading entries. */
export const headTokensOf = ({ outlines, lead, preamble }: Conversation): number =>
  outlines.slice(0, lead).reduce((sum, { tokens }) => sum + tokens, preamble.tokens);

export function pairingOf({ pairing, outlines }: Conversation): Pairing {
  return pairing.extend(outlines);
}

export function mentionsOf(conversation: Conversation): Mentions {
  return conversation.mentions.over(conversation.outlines, pairingOf(conversation));
}

/** The calls in the entry at `index` that still waited for a result when the history had `length` entries. */
export function openCallsAt(conversation: Conversation, index: number, length: number): ToolCall[] {
  const calls = pairingOf(conversation).calls[index] ?? [];
  return calls.filter((call): call is ToolCall => call?.index === index && call.closedAt >= length);
}

export function requireEntries({ entries, envelope }: Conversation): void {
  if (entries.length === 0 && !envelope.serverState)
    throw invalidRequest(envelope.place, entries, "a list of at least one entry");
}

export const refAt = (conversation: Conversation, index: number): string =>
  refOf(index - conversation.lead, outlineAt(conversation, index).check);

/** How each entry, up to `length` at least, is reported if it is dropped. Calls share these, since most of a long history is. */
export function droppedOf(conversation: Conversation, length: number): History["dropped"] {
  const { dropped } = conversation;
  while (dropped.length < length)
    dropped.push(Object.freeze({ fate: "dropped", ref: refAt(conversation, dropped.length), tokens: 0 }));
  return dropped;
}

/** Where the provider starts to read among the first `length` entries: at its own last compaction, if any. */
export function startOf({ marked, entries, lead }: Conversation, length = entries.length): number {
  return Math.max(lead, marked.restarts.findLast((index) => index < length) ?? 0);
}

/** The model's own tokenizer is not public, or the request does not reveal some cost. */
export function isEstimated({ meter, preamble, marked, envelope }: Conversation): boolean {
  return !meter.exact || preamble.unknown || marked.unknown.length > 0 || envelope.serverState !== undefined;
}

/** A client of MCP puts the server's name before the tool's, as in `mcp__holdall__holdall_recall`. */
const PREFIXED = new RegExp(`^[\\w.-]{1,64}[_.-]${RECALL_TOOL_NAME}$`);
/** In JSON, a namespace's name and then one of its tools, with no other namespace between them. */
const IN_NAMESPACE = new RegExp(`^,"name":"([\\w-]{1,64})".*"name":"${RECALL_TOOL_NAME}"`);
/** A tool that runs code declares the tools that the code can call. */
const IN_CODE = new RegExp(`declare const tools: \\{ (\\w{0,64}${RECALL_TOOL_NAME})\\(`);

function nameInDefinition(json: string): string | undefined {
  if (!json.includes(RECALL_TOOL_NAME)) return undefined;
  const namespaces = json.split('"type":"namespace"').map((part) => IN_NAMESPACE.exec(part)?.[1]);
  const namespace = namespaces.find(Boolean);
  return namespace ? `${namespace}.${RECALL_TOOL_NAME}` : IN_CODE.exec(json)?.[1];
}

/** What the model must call the recall tool, if the request offers it. */
export function recallToolName({ envelope, outlines, lead }: Conversation): string | undefined {
  const { tools } = envelope.preamble;
  if (tools.some(({ name }) => name === RECALL_TOOL_NAME)) return RECALL_TOOL_NAME;
  const prefixed = tools.find(({ name }) => PREFIXED.test(name));
  if (prefixed) return prefixed.name;
  // Codex declares its tools in an entry at the head of the list.
  const declared = outlines.slice(0, lead).flatMap(({ pieces }) => pieces.filter(({ kind }) => kind === "opaque"));
  const definitions = [...tools.map(({ description }) => description), ...declared.map(({ text }) => text)];
  return definitions.map(nameInDefinition).find(Boolean);
}
