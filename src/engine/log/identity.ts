import { hash } from "node:crypto";
import { bytesOf } from "../../base/json/measure.ts";
import { isObject, type JsonObject } from "../../base/json/object.ts";
import { matchesTape, type Tape, takeSnapshot } from "../../base/json/snapshot.ts";
import { withoutCacheMarkers, withoutSpeaker } from "../../core/formats/index.ts";
import { guardedForm } from "../store/guarded-form.ts";

export interface Identity {
  /** Equal for entries that say the same. Stored logs depend on it, so it must never change. */
  hash: string;
  /** The entry carries a cache marker. */
  marked: boolean;
}

/** 132 bits of SHA-256. */
export const fingerprint = (text: string): string => hash("sha256", text, "base64url").slice(0, 22);

/** With keys in order, since a caller's own database may reorder them. */
function canonical(value: unknown): unknown {
  if (typeof value !== "object" || value === null || value instanceof URL || value instanceof Date) return value;
  if (Array.isArray(value)) return value.map(canonical);
  const bytes = bytesOf(value);
  if (bytes) return hash("sha256", bytes);
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, canonical((value as JsonObject)[key])]));
}

const hashOf = (entry: JsonObject): string =>
  fingerprint(JSON.stringify(canonical(guardedForm(withoutSpeaker(entry)))));

const fromStore = new WeakMap<JsonObject, { hash: string; tape: Tape }>();

/** Spares hashing an entry that was read from the store, for as long as nobody changes it. */
export function rememberHash(entry: JsonObject, hash: string): void {
  fromStore.set(entry, { hash, tape: takeSnapshot(entry, false).tape });
}

/**
 * The other hash that an entry of one text may have been logged under. The AI SDK gives the part a field that is
 * undefined, or does not, by how the message was written, and `identify` takes such a part for more than its text.
 */
export function twinHash(entry: JsonObject, hash: string): string | undefined {
  const bare = withoutCacheMarkers(entry);
  const [part, ...others] = Array.isArray(bare.content) ? (bare.content as unknown[]) : [];
  if (others.length > 0 || !isObject(part) || part.type !== "text") return undefined;
  if (Object.values(part).filter((value) => value !== undefined).length > 2) return undefined;
  return [bare, { ...bare, content: part.text }].map(hashOf).find((each) => each !== hash);
}

export function identify(entry: JsonObject): Identity {
  const bare = withoutCacheMarkers(entry);
  const known = fromStore.get(entry);
  if (known && matchesTape(entry, known.tape)) return { hash: known.hash, marked: bare !== entry };
  const [part, ...others] = Array.isArray(bare.content) ? (bare.content as unknown[]) : [];
  // Callers turn a string into a text part to give it a marker, and back again afterwards.
  const isSoleText = others.length === 0 && isObject(part) && part.type === "text" && Object.keys(part).length === 2;
  const plain = isSoleText ? { ...bare, content: part.text } : bare;
  return { hash: hashOf(plain), marked: bare !== entry };
}
