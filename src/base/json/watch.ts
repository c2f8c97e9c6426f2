import type { JsonObject } from "./object.ts";

/**
 * Notices any edit to a list of values. It holds their very objects and strings and compares them by address, so a
 * check reads no text and follows no pointer: several times quicker than a tape.
 */
export class Watch {
  /** Every object and list within the values, each before those that it holds. */
  readonly #nodes: (JsonObject | unknown[])[] = [];
  /** Their fields and items in turn, and the key of each. */
  readonly #fields: unknown[] = [];
  readonly #keys: string[] = [];
  /** Where each node's fields start, and each value's nodes. Both end with the place of the next. */
  readonly #firstField = [0];
  readonly #firstNode = [0];

  get length(): number {
    return this.#firstNode.length - 1;
  }

  /** Takes a value that has passed `measure`. One with bytes, dates or the like in it never counts as unchanged. */
  add(value: unknown): void {
    if (isPlain(value)) this.#record(value);
    this.#firstNode.push(this.#nodes.length);
  }

  #record(value: unknown): void {
    if (typeof value !== "object" || value === null) return;
    const fields = Array.isArray(value) ? Array.from(value) : Object.values(value);
    const keys = Array.isArray(value) ? [] : Object.keys(value);
    for (const [i, field] of fields.entries()) {
      this.#fields.push(field);
      this.#keys.push(keys[i] ?? "");
    }
    this.#nodes.push(value as JsonObject);
    this.#firstField.push(this.#fields.length);
    for (const field of fields) this.#record(field);
  }

  /** Whether this is the object that was added at `index`, with all the same content. */
  isUnchanged(index: number, value: unknown): boolean {
    const nodes = this.#nodes;
    const fields = this.#fields;
    const keys = this.#keys;
    const firstField = this.#firstField;
    const first = this.#firstNode[index] as number;
    const end = this.#firstNode[index + 1] as number;
    if (!(first < end) || nodes[first] !== value) return false;
    let at = firstField[first] as number;
    for (let n = first; n < end; n++) {
      const node = nodes[n] as JsonObject | unknown[];
      if (Array.isArray(node)) {
        for (let i = 0; i < node.length; i++) if (!Object.is(fields[at++], node[i])) return false;
      } else for (const key in node) if (keys[at] !== key || !Object.is(fields[at++], node[key])) return false;
      if (at !== firstField[n + 1]) return false;
    }
    return true;
  }
}

function isPlain(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return true;
  if (Array.isArray(value)) return value.every(isPlain);
  return (
    Object.getPrototypeOf(value) === Object.prototype && !("toJSON" in value) && Object.values(value).every(isPlain)
  );
}
