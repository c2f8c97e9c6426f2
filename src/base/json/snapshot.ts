import { noteOn, setNote } from "./exact.ts";
import { bytesOf } from "./measure.ts";
import type { JsonObject } from "./object.ts";

/** A value's keys and scalars in reading order: the quickest form to compare a live object against. */
export type Tape = unknown[];

interface Snapshot {
  /** Shares no string with the original, because a JavaScript substring keeps its whole parent alive. */
  copy: unknown;
  tape: Tape;
}

const LIST = Symbol("list");
const OBJECT = Symbol("object");
const END = Symbol("end");
/** After the end of an object or list, before the note of how it was written. */
const SPELT = Symbol("spelt");
const MISMATCH = -1;
/** Engines copy shorter substrings anyway. */
const SHORTEST_SHARED_STRING = 13;

/** Slicing a joined string makes the engine copy it first. It is far quicker than `structuredClone`. */
export const detached = (text: string): string => ` ${text}`.slice(1);

/** URLs and dates stand for their JSON form; functions, which JSON drops, for nothing. */
export function plain(value: unknown): unknown {
  if (typeof value === "function") return undefined;
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  if (value.constructor === Object) return value;
  return bytesOf(value) ?? ("toJSON" in value && typeof value.toJSON === "function" ? value.toJSON() : value);
}

/** Takes a value that has passed `measure`. Without `copyStrings` it is quicker, but may keep larger strings alive. */
export function takeSnapshot(original: unknown, copyStrings = true, tape: Tape = []): Snapshot {
  function record(given: unknown): unknown {
    const value = plain(given);
    if (typeof value !== "object" || value === null) {
      const scalar =
        copyStrings && typeof value === "string" && value.length >= SHORTEST_SHARED_STRING ? detached(value) : value;
      tape.push(scalar);
      return scalar;
    }
    if (value instanceof Uint8Array) {
      const bytes = value.slice();
      tape.push(bytes);
      return bytes;
    }
    tape.push(Array.isArray(value) ? LIST : OBJECT);
    const copy = Array.isArray(value) ? [...value].map(record) : recordFields(value as JsonObject);
    const note = noteOn(value);
    if (note !== undefined) setNote(copy, note);
    tape.push(END);
    if (note !== undefined) tape.push(SPELT, note);
    return copy;
  }

  function recordFields(object: JsonObject): JsonObject {
    const copy: JsonObject = {};
    for (const key in object) {
      tape.push(key);
      const value = record(object[key]);
      if (key === "__proto__") Object.defineProperty(copy, key, { value, enumerable: true });
      else copy[key] = value;
    }
    return copy;
  }

  return { copy: record(original), tape };
}

/** Whether a value still has exactly the recorded content, in the same key order. */
export function matchesTape(value: unknown, tape: Tape): boolean {
  return follow(value, tape, 0) === tape.length;
}

/** How many of the values, up to `most`, match those that were recorded one after another, and where on the tape they end. */
export function countOnTape(values: readonly unknown[], tape: Tape, most: number): { count: number; end: number } {
  let count = 0;
  let end = 0;
  for (; count < most && end < tape.length; count++) {
    const next = follow(values[count], tape, end);
    if (next === MISMATCH || tape[next] === SPELT) break;
    end = next;
  }
  return { count, end };
}

// This runs over a whole history on every call, so the loops settle unchanged scalars without a call.
function follow(given: unknown, tape: Tape, start: number): number {
  const value = plain(given);
  if (typeof value !== "object" || value === null) return Object.is(value, tape[start]) ? start + 1 : MISMATCH;

  let at = start + 1;
  if (Array.isArray(value)) {
    if (tape[start] !== LIST) return MISMATCH;
    for (let i = 0; i < value.length; i++) {
      at = Object.is(value[i], tape[at]) ? at + 1 : follow(value[i], tape, at);
      if (at === MISMATCH) return MISMATCH;
    }
  } else if (Object.is(tape[start], OBJECT)) {
    for (const key in value) {
      if (tape[at++] !== key) return MISMATCH;
      const field = (value as JsonObject)[key];
      at = Object.is(field, tape[at]) ? at + 1 : follow(field, tape, at);
      if (at === MISMATCH) return MISMATCH;
    }
  } else return value instanceof Uint8Array && sameBytes(value, tape[start]) ? at : MISMATCH;
  if (tape[at] !== END) return MISMATCH;
  const note = noteOn(value);
  if (note === undefined) return at + 1;
  return tape[at + 1] === SPELT && tape[at + 2] === note ? at + 3 : MISMATCH;
}

function sameBytes(bytes: Uint8Array, expected: unknown): boolean {
  if (!(expected instanceof Uint8Array) || expected.length !== bytes.length) return false;
  for (let i = 0; i < bytes.length; i++) if (bytes[i] !== expected[i]) return false;
  return true;
}
