import { type JsonObject, objectsIn, parseJson } from "../../base/json/object.ts";

/** The object in a reply. Models that have no JSON mode put it in a code fence or after a sentence. */
export function objectInReply(reply: string): JsonObject | undefined {
  const body = reply.slice(reply.indexOf("{"), reply.lastIndexOf("}") + 1);
  // Small models spread the fields over several objects. No JSON string holds a raw line end.
  const objects = objectsIn(parseJson(`[${body.replace(/\}[ \r]{0,8}\n\s{0,8}\{/g, "},{")}]`));
  return objects.length > 0 ? Object.fromEntries(objects.flatMap((object) => Object.entries(object))) : undefined;
}
