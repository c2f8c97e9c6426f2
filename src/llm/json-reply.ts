import { isObject, type JsonObject, parseJson } from "../json/object.ts";

/** The object in a reply. Models that have no JSON mode put it in a code fence or after a sentence. */
export function objectInReply(reply: string): JsonObject | undefined {
  const parsed = parseJson(reply.slice(reply.indexOf("{"), reply.lastIndexOf("}") + 1));
  return isObject(parsed) ? parsed : undefined;
}
