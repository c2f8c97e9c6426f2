// Only the command line infers a format: it sees a whole file once, so its guess cannot change as a chat grows.
import { HoldallError } from "../../../base/errors.ts";
import { dig, isObject, type JsonObject, objectsIn, stringOr } from "../../../base/json/object.ts";
import { FORMATS, type Format, type Signs, wireOf } from "../../../core/formats/index.ts";

const formatWith = (hasSign: (signs: Signs) => unknown): Format | undefined =>
  FORMATS.find((format) => hasSign(wireOf(format).signs));

function formatsOfEntry(entry: JsonObject): (Format | undefined)[] {
  const formats = FORMATS.filter((format) => wireOf(format).signs.entry(entry));
  if (formats.length > 0) return formats;
  return objectsIn(entry.content).map((part) => formatWith((signs) => signs.part(part, stringOr(part.type))));
}

/** For messages of plain text, which several formats write alike. */
function formatOfPlainChat(body: JsonObject, entries: JsonObject[], modelFlag: string | undefined): Format | undefined {
  const model = modelFlag ?? stringOr(body.model);
  if (entries[0]?.role === "system" || entries[0]?.role === "developer") return "openai-chat";
  if (body.system != null || model.startsWith("claude")) return "anthropic";
  return model || dig(body, "response_format") ? "openai-chat" : undefined;
}

export function inferFormat(request: object, model: string | undefined): Format {
  const body = isObject(request) ? request : { messages: request };
  const byFields = body.messages === undefined && formatWith((signs) => signs.request(body));
  if (byFields) return byFields;
  const entries = objectsIn(body.messages);
  const byTools = objectsIn(body.tools).map((tool) => formatWith((signs) => signs.tool(tool)));
  const bySettings = formatWith((signs) => signs.settings?.(body));
  const shown = [...new Set([...entries.flatMap(formatsOfEntry), ...byTools, bySettings])].filter(
    (format) => format !== undefined,
  );
  const found = shown.filter((format) => !shown.some((other) => wireOf(other).signs.variantOf === format));
  const format = found.length > 1 ? undefined : (found[0] ?? formatOfPlainChat(body, entries, model));
  if (format) return format;
  const problem =
    found.length > 1 ? `This mixes the formats ${found.join(" and ")}` : "These messages fit more than one format";
  throw new HoldallError("INVALID_OPTIONS", `${problem}. Add --format with one of ${FORMATS.join(", ")}.`);
}
