// Content that Holdall does not interpret, such as a hosted tool's result, is still not all text to the model.
import { stringifyExact } from "../../base/json/exact.ts";
import { isObject, type JsonObject, objectsIn, stringOr } from "../../base/json/object.ts";
import type { Media } from "../tokens/media.ts";
import { mediaPiece } from "./media-piece.ts";
import type { Piece } from "./piece.ts";

const SEALED_KEY = /^encrypted_|signature$/i;
/** The AI SDK's spelling. */
const SEALED_CAMEL_KEY = /^encrypted[A-Z]/;
const MEDIA_KEY = /^(data|base64|result|url|image_url|file_data)$/;
/** How the base64 of PNG, JPEG, GIF and WebP opens. A generated image comes with no type. */
const IMAGE_OPENING = /^(iVBORw0KGgo|\/9j\/|R0lGOD|UklGR)/;
const BASE64_OPENING = /^(data:[^,]{0,100};base64,)?[\w+/\r\n-]{64}/;

/** The file in a field, if it holds one. Base64 under any other key is text to the model too. */
function mediaIn(holder: JsonObject, key: string, value: string): Media | undefined {
  if (!MEDIA_KEY.test(key) || !BASE64_OPENING.test(value)) return undefined;
  const declared = stringOr(holder.media_type ?? holder.mediaType ?? holder.mimeType ?? holder.mime_type);
  const type = declared || (IMAGE_OPENING.test(value) ? "image" : "");
  return type || value.startsWith("data:") ? mediaPiece(type, value).media : undefined;
}

/** The names of tools that are defined in a list, and of those in its namespaces. */
export const toolNamesIn = (tools: unknown): string[] =>
  objectsIn(tools).flatMap((tool) => (tool.tools ? toolNamesIn(tool.tools) : stringOr(tool.name) || []));

function toolsLoadedBy(holder: JsonObject, key: string, value: unknown): string[] {
  if (key === "tools") return (holder.type ?? "tool_search_output") === "tool_search_output" ? toolNamesIn(value) : [];
  if (!isObject(value) || holder.type === "tool_removal") return [];
  const isReference = value.type === "tool_reference" || value.type === "tool-reference";
  return isReference ? [stringOr(value.tool_name ?? value.toolName ?? value.name)] : [];
}

const isUnread = (key: string, value: unknown): boolean =>
  key === "cache_control" || (typeof value === "string" && SEALED_KEY.test(key));

/** A piece that is counted by its JSON, apart from the encrypted content and the files in it. */
export function opaquePiece(value: unknown): Piece {
  const embedded: Media[] = [];
  const loads: string[] = [];
  let sealed = 0;
  let hasLeftOutMore = false;
  const text = stringifyExact(value, function (key, item: unknown) {
    if (typeof item !== "string") {
      for (const name of toolsLoadedBy(this, key, item)) loads.push(name);
      return isUnread(key, item) ? undefined : item;
    }
    const media = mediaIn(this, key, item);
    if (media) embedded.push(media);
    else if (SEALED_KEY.test(key) || SEALED_CAMEL_KEY.test(key)) sealed += item.length;
    else return isUnread(key, item) ? undefined : item;
    hasLeftOutMore ||= !isUnread(key, item);
    return undefined;
  });
  const piece: Piece = { kind: "opaque", text: text ?? "", json: true, locked: true, sealed };
  if (embedded.length > 0) piece.embedded = embedded;
  if (loads.length > 0) piece.loads = loads;
  if (hasLeftOutMore) {
    const whole = stringifyExact(value, (key, item: unknown) => (isUnread(key, item) ? undefined : item));
    piece.refSource = { text: whole.slice(0, 64) + whole.slice(-64), length: whole.length };
  }
  return piece;
}
