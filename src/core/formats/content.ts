// Content as most formats hold it: a string, or a list of typed parts.

import { invalidRequest } from "../../base/errors.ts";
import { parseExact, stringifyExact } from "../../base/json/exact.ts";
import { isObject, type JsonObject, withField } from "../../base/json/object.ts";
import { MARKERS } from "./cache-markers.ts";
import { type Format, opaquePiece, type Piece, type Role, type Visit } from "./piece.ts";

type PartWalker = (part: JsonObject, place: string) => JsonObject | null;

export function requireString(value: unknown, place: string): string {
  if (typeof value !== "string") throw invalidRequest(place, value, "a string");
  return value;
}

export function requireObject(value: unknown, place: string): JsonObject {
  if (!isObject(value)) throw invalidRequest(place, value, "an object");
  return value;
}

export function requireList(value: unknown, place: string, expected = "a list"): unknown[] {
  if (!Array.isArray(value)) throw invalidRequest(place, value, expected);
  return value;
}

/** A limit in tokens. Some servers take 0 or -1 for none. */
export const tokenLimit = (value: unknown): number | undefined =>
  typeof value === "number" && value >= 1 ? Math.floor(value) : undefined;

/** Reads OpenAI's `reasoning.context`. Without it, the model decides. */
export const showsOldReasoning = (context: unknown): boolean | undefined =>
  context === "all_turns" || context === "current_turn" ? context === "all_turns" : undefined;

/** The objects of a list that may be absent. */
export function optionalObjects(value: unknown, place: string): JsonObject[] {
  return requireList(value ?? [], place).map((item, i) => requireObject(item, `${place}[${i}]`));
}

export function requireRole(entry: JsonObject, place: string, roles: Record<string, Role>, format: Format): Role {
  const role = typeof entry.role === "string" && Object.hasOwn(roles, entry.role) ? roles[entry.role] : undefined;
  if (role) return role;
  throw invalidRequest(`${place}.role`, entry.role, `one of ${Object.keys(roles).join(", ")} in the ${format} format`);
}

/** Refuses a field that only the `owner` format has. */
export function refuseForeignField(value: unknown, place: string, format: Format, owner: Format): void {
  if (value != null)
    throw invalidRequest(place, value, `absent in the ${format} format. Did you mean the ${owner} format?`);
}

/** The piece for a part whose type the format does not know. */
export function unknownPart(part: JsonObject, place: string): Piece {
  const type = requireString(part.type, `${place}.type`);
  return { ...opaquePiece(part), unknownPart: { type, place } };
}

/** The same list when no part changed. */
export function walkParts(value: unknown, place: string, walkPart: PartWalker): unknown[] {
  const parts = requireList(value, place);
  const walked = [...parts].map((part, i) => walkPart(requireObject(part, `${place}[${i}]`), `${place}[${i}]`));
  return walked.every((part, i) => part === parts[i]) ? parts : walked.filter((part) => part !== null);
}

/** Walks `entry.content`, and returns null when the edits leave no part. */
export function walkContent(entry: JsonObject, place: string, visit: Visit, walkPart: PartWalker): JsonObject | null {
  const { content } = entry;
  if (typeof content === "string")
    return withField(entry, "content", visit({ kind: "text", text: content }) ?? content);
  requireList(content, `${place}.content`, "a string or a list of parts");
  const parts = walkParts(content, `${place}.content`, walkPart);
  return parts !== content && parts.length === 0 ? null : withField(entry, "content", parts);
}

/** Visits the text of a part that keeps it in `text`. */
export function walkText(part: JsonObject, place: string, visit: Visit, locked = false): JsonObject {
  const text = requireString(part.text, `${place}.text`);
  return withField(part, "text", visit({ kind: "text", text, locked }) ?? text);
}

/** Visits a call whose arguments are an object in `holder[key]`. */
export function walkArguments(holder: JsonObject, key: string, call: Partial<Piece>, visit: Visit): JsonObject {
  const edit = visit({ kind: "call", text: stringifyExact(holder[key] ?? {}), json: true, ...call });
  return edit == null ? holder : { ...holder, [key]: parseExact(edit) };
}

/** The `type` of a format's text parts, or null where parts have none. */
type TextType = string | null;

/** A text part in place of another part. It takes over that part's cache marker. */
export function textPart(type: TextType, text: string, replaced: JsonObject = {}): JsonObject {
  const markers = MARKERS.filter((key) => replaced[key] != null);
  return { ...(type && { type }), text, ...Object.fromEntries(markers.map((key) => [key, replaced[key]])) };
}

/** Visits a piece that an edit turns into a text part. */
export function walkReplaceable(part: JsonObject, piece: Piece, visit: Visit, textType: TextType): JsonObject | null {
  const edit = visit(piece);
  return edit === undefined ? part : edit === null ? null : textPart(textType, edit, part);
}

/** The piece for a part of a result that is not text, or the text of a part that is. */
type ResultReader = (part: JsonObject, place: string) => Piece | string;

/** Reads a part of the type `text` as its text, and leaves any other to `readOther`. */
export function textOr(readOther: ResultReader): ResultReader {
  return (part, place) => (part.type === "text" ? requireString(part.text, `${place}.text`) : readOther(part, place));
}

/** Walks a result's content. Its text parts are one piece, however many there are; each medium is another. */
export function walkResultContent(
  content: unknown,
  place: string,
  result: Omit<Piece, "kind" | "text">,
  visit: Visit,
  read: ResultReader,
  textType: TextType = "text",
): unknown {
  if (content == null || typeof content === "string") {
    const edit = visit({ kind: "result", text: content ?? "", ...result });
    return edit === undefined ? content : edit;
  }
  const parts = optionalObjects(requireList(content, place, "a string or a list of parts"), place);
  const readings = parts.map((part, i) => read(part, `${place}[${i}]`));
  const edit = visit({ kind: "result", text: readings.filter((r) => typeof r === "string").join("\n"), ...result });
  const lastText = readings.findLastIndex((reading) => typeof reading === "string");
  let index = -1;
  const walked = walkParts(content, place, (part) => {
    const reading = readings[++index] ?? "";
    if (typeof reading !== "string") return walkReplaceable(part, { ...reading, inResult: true }, visit, textType);
    if (typeof edit !== "string") return part;
    return index === lastText ? textPart(textType, edit, part) : null;
  });
  return edit === null ? null : walked;
}

export function asParts(content: unknown, textType: string): unknown[] {
  if (typeof content === "string") return content.trim() ? [{ type: textType, text: content }] : [];
  return Array.isArray(content) ? content : [];
}

/** Two strings stay a string, which is all that some chat templates accept. */
export function joinContent(first: JsonObject, second: JsonObject, textType: string): JsonObject {
  const content =
    typeof first.content === "string" && typeof second.content === "string"
      ? `${first.content}\n\n${second.content}`
      : [...asParts(first.content, textType), ...asParts(second.content, textType)];
  return { ...first, ...second, content };
}

/** The texts of a system field: a string, or parts or messages that hold text. */
export function systemTexts(value: unknown, place: string): string[] {
  if (value == null) return [];
  if (typeof value === "string") return value ? [value] : [];
  if (Array.isArray(value))
    return value.flatMap((item, i) =>
      systemTexts(isObject(item) ? (item.text ?? item.content) : item, `${place}[${i}]`),
    );
  throw invalidRequest(place, value, "a string or a list of text parts");
}
