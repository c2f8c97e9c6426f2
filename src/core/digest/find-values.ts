// Finds the exact values in a text: what a model must copy and cannot guess.
import { forEachLeaf } from "../../base/json/leaves.ts";
import { parseJson } from "../../base/json/object.ts";

/** `name` is a word of code, `detail` a plain short field such as a status or a price. */
export type ValueKind = "id" | "path" | "date" | "amount" | "name" | "detail";

export type Found = (value: string, kind: ValueKind, key: string | undefined) => void;

// Scripts without spaces are left out of words, so that an id set in Chinese or Thai text stands clear.
const LETTER = String.raw`\w\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u052f`;
const CURRENCY = "[$€£¥₹₩₽₺₫฿]";
const CURRENCY_WORD = "(?:USD|EUR|GBP|JPY|CNY|INR|CHF|BRL|RUB|kr|zł|Kč|руб|грн|万?[元円]|원|บาท)";
const NUMBER = String.raw`\d{1,15}(?:[.,'\u00a0\u202f]\d{1,3}){0,5}`;
const IN_WORD = `[${LETTER}./@+-]`;
/** Most words are plain, and the pattern passes them far faster than code could. */
const NOT_PLAIN = `(?![A-Z]?[a-z]{1,24}\\.?(?!${IN_WORD}))`;
const CANDIDATE = new RegExp(
  `(?<![${LETTER}])(?:${[
    String.raw`(\d{2,4}[年년] ?\d{1,2}[月월] ?\d{1,2}[日号일])`,
    `(${CURRENCY} ?${NUMBER}|${NUMBER}[ \\u00a0]?(?:${CURRENCY}|${CURRENCY_WORD}(?![a-z])))`,
    "(https?://[!#-&*-;=?-Z_a-z~]{4,200})",
    String.raw`[A-Z]:\\[${LETTER}.\\-]{2,400}`,
    String.raw`(?:~/|\.{1,2}/|(?<!<)[/#+.])?(?<!</)${NOT_PLAIN}[${LETTER}]${IN_WORD}{2,400}(?::\d\d(?::\d\d)?Z?)?`,
  ].join("|")})`,
  "g",
);
const DATE = /^(\d{4}-\d\d-\d\d|\d{1,2}[./]\d{1,2}[./]\d{2,4}$|\d{4}\/\d\d?\/\d\d?$)/;
const PATH =
  /\\|\/.*[/._]|[._].*\/|\.([cm]?[jt]sx?|py|rs|go|java|kt|rb|php|[ch]|cpp|cs|sh|sql|md|txt|json|ya?ml|toml|ini|cfg|env|lock|xml|html|css|csv|pdf|docx?|xlsx?|png|jpg)$/;
/** `12px`, `#ff4444`, `0x72ca34ab`: the shape of an id, but never looked up. */
const MEASURE = /^([\d.]{1,5}[a-z]{1,3}|#(?=.*[a-f])[\da-f]{3,6}|0x[\da-f]{8,16})$/;
const ID = /[A-Za-z][-_]?\d|\d[-_]?[A-Za-z]|^[#+]?\d[\d-]{4,}$|@|^#\d/;
const NAME = /[^_]_|_[^_]|[a-z][A-Z]|[a-z]{2}[./][A-Za-z]|[A-Z]{2}\.[a-z]{2}/;
const CODE = /^[A-Z]{5,10}$/;
const KEY_BEFORE = /([\p{L}_][\p{L}\p{N}_-]{0,39})["']? ?[:=：] ?["']?$/u;
const ID_KEY = /(^|_|[a-z](?=[A-Z]))(id|ids|code|number|key|ref|token|name|path|file)s?$/i;
const MAX_VALUE_LENGTH = 200;
const MAX_DETAIL_LENGTH = 40;

function kindOf(word: string): ValueKind | undefined {
  if (word.length < 4 || word.length > MAX_VALUE_LENGTH) return undefined;
  if (DATE.test(word)) return "date";
  if (PATH.test(word)) return "path";
  if (MEASURE.test(word)) return "detail";
  if (ID.test(word)) return "id";
  return NAME.test(word) ? "name" : CODE.test(word) ? "detail" : undefined;
}

function findInText(text: string, found: Found, ownKey?: string): void {
  for (const match of text.matchAll(CANDIDATE)) {
    const [word, date, amount, url] = match;
    // After a backslash, the first letter belongs to an escape.
    const value = word
      .slice(Number(text[match.index - 1] === "\\" && /^[nt]/.test(word)))
      .replace(/[.,;:+@\\-]{1,8}$/, "");
    const kind = date ? "date" : amount ? "amount" : url ? "path" : kindOf(value);
    if (!kind) continue;
    const before = text.slice(Math.max(0, match.index - 48), match.index);
    // In code, what stands before a name is syntax and no key.
    const key = kind !== "name" && /[:=：] ?["']?$/.test(before.slice(-3)) ? KEY_BEFORE.exec(before)?.[1] : undefined;
    found(value, kind, value.length === text.length ? ownKey : key);
  }
}

function findInJson(json: unknown, found: Found): void {
  forEachLeaf(json, (leaf, path) => {
    const keys = path.filter((key) => typeof key === "string");
    // Maps are often keyed by id: `"payment_methods": {"card_123": {…}}`.
    const named = keys.findLastIndex((key) => !/\d{3}|[/ ]/.test(key));
    for (const key of keys.slice(named + 1)) findInText(key, found, keys[named]);
    const field = keys[named]?.slice(0, MAX_DETAIL_LENGTH);
    const key =
      field === "id" && named > 0 ? (keys.slice(0, named).findLast((outer) => !/\d{3}/.test(outer)) ?? field) : field;
    if (leaf === null || leaf === "") return;
    // A larger number may have been rounded when the JSON was parsed. The text itself is searched for those.
    if (typeof leaf === "number" && Math.abs(leaf) > Number.MAX_SAFE_INTEGER) return;
    const text = String(leaf);
    const isWhole =
      field !== undefined &&
      !text.includes("\n") &&
      text.length <= (ID_KEY.test(field) ? MAX_VALUE_LENGTH : MAX_DETAIL_LENGTH);
    const kind = /\s/.test(text) ? undefined : kindOf(text);
    if (isWhole && (kind === undefined || kind === "detail"))
      found(text, ID_KEY.test(field) && !/name/i.test(field) ? "id" : "detail", key);
    else if (isWhole && kind) return found(text, kind, key);
    if (kind !== "detail") findInText(text, found, key);
  });
}

export function findValues(text: string, found: Found): void {
  // A stub also opens with a bracket, and a failed parse is slow.
  const json = /^\s{0,8}(\{|\[(?!holdall))/.test(text) ? parseJson(text) : undefined;
  if (json === undefined) {
    findInText(text, found);
    return;
  }
  findInJson(json, found);
  for (const [, key, digits] of text.matchAll(/"([\w-]{1,40})": ?(\d{16,40})\b/g)) found(digits ?? "", "id", key);
}
