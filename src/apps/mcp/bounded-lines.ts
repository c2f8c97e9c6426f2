// The transport closes for good on a line that passes its limit, so such a line is taken out before it gets there.
import { Transform } from "node:stream";
import { isObject, type JsonObject, parseJson } from "../../base/json/object.ts";

const NEWLINE = 10;
const QUOTE = 34;
const BACKSLASH = 92;
const OPENERS = [91, 123];
const CLOSERS = [93, 125];
const MOST_ENVELOPE_BYTES = 4096;

/** Reads a message's own fields, such as its id, which may come last. What is nested in them is not kept. */
class Envelope {
  readonly #kept: number[] = [];
  #depth = 0;
  #inString = false;
  #isEscaped = false;

  read(bytes: Uint8Array): void {
    for (const byte of bytes) {
      const depthBefore = this.#depth;
      if (this.#isEscaped) this.#isEscaped = false;
      else if (byte === QUOTE) this.#inString = !this.#inString;
      else if (this.#inString) this.#isEscaped = byte === BACKSLASH;
      else if (OPENERS.includes(byte)) this.#depth++;
      else if (CLOSERS.includes(byte)) this.#depth--;
      if (Math.min(depthBefore, this.#depth) <= 1 && this.#kept.length < MOST_ENVELOPE_BYTES) this.#kept.push(byte);
    }
  }

  get fields(): JsonObject {
    const value = parseJson(Buffer.from(this.#kept).toString());
    return isObject(value) ? value : {};
  }
}

/** Passes on each line of up to `mostBytes`, with its end. For a longer one, `onTooLong` gets the message's own fields. */
export function boundedLines(mostBytes: number, onTooLong: (fields: JsonObject) => void): Transform {
  let parts: Buffer[] = [];
  let size = 0;
  let envelope: Envelope | undefined;
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      for (let start = 0; start < chunk.length; ) {
        const part = chunk.subarray(start, chunk.indexOf(NEWLINE, start) + 1 || chunk.length);
        start += part.length;
        size += part.length;
        parts.push(part);
        if (size > mostBytes) {
          envelope ??= new Envelope();
          for (const each of parts.splice(0)) envelope.read(each);
        }
        if (part.at(-1) !== NEWLINE) continue;
        if (envelope) onTooLong(envelope.fields);
        else this.push(Buffer.concat(parts));
        parts = [];
        size = 0;
        envelope = undefined;
      }
      done();
    },
  });
}
