// Reads a request against the log: which of its entries are logged already, and which are new.
import { isObject, type JsonObject } from "../../json/object.ts";
import type { Branch, Change } from "../../log/commit.ts";
import { fingerprint, type Identity, identify } from "../../log/identity.ts";
import type { Link, Log } from "../../log/log.ts";
import { readHistory } from "../../log/read-entries.ts";
import { type Conversation, type CountOptions, entryAt, readConversation } from "../../outline/conversation.ts";
import type { Outline } from "../../outline/outline.ts";
import { requireEntries } from "../../pack/pack.ts";
import type { Warning } from "../../pack/warnings.ts";
import { encodeEntry } from "../../store/codec.ts";
import type { Store } from "../../store/store.ts";
import type { Family } from "../../tokens/families.ts";
import { closeInterruptedCalls } from "./close-calls.ts";

/** Raise this when a change to counting or to a format's pieces makes stored sizes wrong. */
const COUNTING_VERSION = 1;

export interface ReadRequest {
  /** The caller's request, with the stored history if it had none, and with interrupted calls closed. */
  request: object;
  conversation: Conversation;
  /** Where each of the caller's entries stands in it, if any were added. */
  places: number[] | undefined;
  /** The links of the entries that are logged already. */
  logged: Link[];
  branch: Branch;
  /** The positions of the entries with cache markers. */
  marked: number[];
  /** A fingerprint of the system prompt and tools. */
  policy: string;
  warnings: Warning[];
}

/** An outline stands for one content, so an entry is hashed only when it is first read. */
const identities = new WeakMap<Outline, Identity>();

const rulesOf = (family: Family): string => fingerprint(`${COUNTING_VERSION} ${JSON.stringify(family)}`).slice(0, 8);

function read(log: Log, request: object, options: CountOptions): Conversation {
  const hashed: Identity[] = [];
  let sizes: Map<string, number[]> | undefined;
  const conversation = readConversation(request, options, (entry, index, family) => {
    sizes ??= (options.tokenizer ? undefined : log.sizes.get(rulesOf(family))) ?? new Map();
    if (sizes.size === 0 || !isObject(entry)) return undefined;
    hashed[index] = identify(entry);
    return sizes.get(hashed[index].hash);
  });
  conversation.outlines.forEach((outline, index) => {
    if (!identities.has(outline)) identities.set(outline, hashed[index] ?? identify(entryAt(conversation, index)));
  });
  // The caller may add to its list while this call waits.
  return { ...conversation, entries: [...conversation.entries] };
}

export async function readRequest(store: Store, log: Log, given: object, options: CountOptions): Promise<ReadRequest> {
  let [request, conversation] = [given, read(log, given, options)];
  const replaceEntries = (entries: JsonObject[]): void => {
    request = conversation.bare ? entries : conversation.wire.withEntries(conversation.body, entries);
    conversation = read(log, request, options);
  };
  if (conversation.lead === conversation.entries.length && !conversation.envelope.serverState && log.head.length > 0)
    replaceEntries([...conversation.entries, ...(await readHistory(store, log))]);
  requireEntries(conversation);

  const warnings: Warning[] = [];
  const closed = closeInterruptedCalls(conversation);
  if (closed) {
    replaceEntries(closed.entries);
    const message = `${conversation.envelope.place}[${closed.first}] holds a tool call that was never answered. It was closed as interrupted, outcome unknown.`;
    warnings.push({ code: "INTERRUPTED_CALL", message });
  }

  const { lead, outlines, envelope } = conversation;
  const all = outlines.map((outline) => identities.get(outline) as Identity);
  const hashes = all.map(({ hash }) => hash);
  const logged = log.follow(hashes.slice(lead));
  const first = lead + logged.length;
  const entries = hashes.slice(first).map((hash, i) => ({ hash, body: encodeEntry(entryAt(conversation, first + i)) }));
  const marked: number[] = [];
  for (let index = lead; index < all.length; index++) if (all[index]?.marked) marked.push(index - lead);
  return {
    request,
    conversation,
    places: closed?.places,
    logged,
    branch: { format: options.format, logged: logged.at(-1) ?? log.root, entries },
    marked,
    policy: fingerprint(JSON.stringify([envelope.preamble.system, envelope.preamble.tools, hashes.slice(0, lead)])),
    warnings,
  };
}

/** The sizes to store for the entries after the first `known`. A caller's own tokenizer cannot be recognised again. */
export function sizesAfter(
  known: number,
  { outlines, lead, meter }: Conversation,
  options: CountOptions,
): Change["sizes"] {
  if (options.tokenizer) return undefined;
  const entries = outlines.slice(lead + known).map(({ pieces }) => pieces.map(({ tokens }) => tokens));
  return { rules: rulesOf(meter.family), entries };
}
