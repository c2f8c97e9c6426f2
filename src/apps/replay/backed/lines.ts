// The lines that an argument may have quoted, and the texts that show them.
import { spellingsOf } from "./words.ts";

/** A shorter line, such as `return null;`, is as likely to be written afresh as copied. */
const LEAST_LENGTH = 16;
/** A longer line is taken in parts, which bounds the work at each place in a text. */
const LINE = /[^\r\n]{1,1000}/g;
/** A path or id alone is a value, which "served" covers. */
const LONE_VALUE = /^[\w./@:\\~-]+$/;

/** The lines of an argument that are worth looking for, with their indentation. */
export function quotableLines(argument: string): string[] {
  return (argument.match(LINE) ?? []).flatMap((line) => {
    const body = line.trim();
    return body.length >= LEAST_LENGTH && /\p{L}/u.test(body) && !LONE_VALUE.test(body) ? [line.trimEnd()] : [];
  });
}

/** Sixteen bits from a few characters of the opening at `at`. They rule out most places in a text without making a string. */
const signAt = (text: string, at: number): number =>
  (text.charCodeAt(at) * 7919 +
    text.charCodeAt(at + 5) * 613 +
    text.charCodeAt(at + 10) * 47 +
    text.charCodeAt(at + 15)) &
  0xffff;

/**
 * Gives the wanted lines that a text holds whole, with their indentation. Anything may stand before or after, such as a
 * line number or a diff's sign. One pass finds any number of lines.
 */
export function lineFinder(lines: Iterable<string>): (text: string) => string[] {
  const wanted = new Set(lines);
  if (wanted.size === 0) return () => [];
  // By the opening of a line without its indentation: how far each such line reaches before that, and after.
  const shapes = new Map<string, Map<string, [indent: number, length: number]>>();
  const mayOpen = new Uint8Array(2 ** 16);
  for (const line of wanted) {
    const body = line.trimStart();
    const shape: [number, number] = [line.length - body.length, body.length];
    const opening = body.slice(0, LEAST_LENGTH);
    mayOpen[signAt(opening, 0)] = 1;
    shapes.set(opening, (shapes.get(opening) ?? new Map()).set(String(shape), shape));
  }

  return (text) => {
    const found = new Set<string>();
    for (const spelling of spellingsOf(text))
      for (let at = 0; at + LEAST_LENGTH <= spelling.length; at++) {
        if (!mayOpen[signAt(spelling, at)]) continue;
        for (const [indent, length] of shapes.get(spelling.slice(at, at + LEAST_LENGTH))?.values() ?? []) {
          const line = spelling.slice(Math.max(0, at - indent), at + length);
          if (wanted.has(line)) found.add(line);
        }
      }
    return [...found];
  };
}
