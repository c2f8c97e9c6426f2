import type { JsonObject } from "./object.ts";

const END = Symbol("end");

/**
 * Notices any edit to a list of values. It holds their very objects and strings and compares them by address, so a
 * check reads no text and follows no pointer: several times quicker than a tape.
 */
export class Watch {
  /** For each object, itself, its keys and fields in turn, and END. For a list, itself, its length and its items. */
  readonly #cells: unknown[] = [];
  /** Where each value's cells start, and the next one's. */
  readonly #starts = [0];

  get length(): number {
    return this.#starts.length - 1;
  }

  /** Takes a value that has passed `measure`. One with bytes, dates or the like in it never counts as unchanged. */
  add(value: unknown): void {
    const start = this.#cells.length;
    if (!this.#record(value)) this.#cells.length = start;
    this.#starts.push(this.#cells.length);
  }

  #record(value: unknown): boolean {
    if (typeof value !== "object" || value === null) return true;
    const cells = this.#cells;
    cells.push(value);
    if (Array.isArray(value)) {
      cells.push(value.length);
      for (const item of value) cells.push(item);
      return value.every((item) => this.#record(item));
    }
    if (Object.getPrototypeOf(value) !== Object.prototype || "toJSON" in value) return false;
    for (const key in value) cells.push(key, (value as JsonObject)[key]);
    cells.push(END);
    return Object.values(value).every((field) => this.#record(field));
  }

  /** Whether this is the object that was added at `index`, with all the same content. */
  isUnchanged(index: number, value: unknown): boolean {
    const cells = this.#cells;
    let at = this.#starts[index] ?? 0;
    const end = this.#starts[index + 1] ?? 0;
    if (at >= end || !Object.is(cells[at], value)) return false;
    while (at < end) {
      const object = cells[at++] as JsonObject | unknown[];
      if (Array.isArray(object)) {
        if (cells[at++] !== object.length) return false;
        for (let i = 0; i < object.length; i++) if (!Object.is(cells[at++], object[i])) return false;
        continue;
      }
      for (const key in object) if (cells[at++] !== key || !Object.is(cells[at++], object[key])) return false;
      if (cells[at++] !== END) return false;
    }
    return true;
  }
}
