// Removes thinking that the provider has refused. The caller keeps sending it, so it is remembered by its signature.

import { type JsonObject, objectsIn, stringOr, withField, withoutField } from "../../base/json/object.ts";
import type { Format } from "../../core/formats/wire.ts";
import { wireOf } from "../../core/formats/wires.ts";

type IsInvalid = (signature: unknown) => boolean;

/** Google accepts this in place of a signature. */
const NO_SIGNATURE = "skip_thought_signature_validator";

function withoutBlocks(message: JsonObject, field: string, isInvalid: IsInvalid): JsonObject {
  const blocks = objectsIn(message[field]);
  const left = blocks.filter(
    (block) => !(stringOr(block.type).endsWith("thinking") && isInvalid(block.signature ?? block.data)),
  );
  return left.length < blocks.length ? { ...message, [field]: left } : message;
}

function fromGemini(content: JsonObject, isInvalid: IsInvalid): JsonObject {
  const parts = objectsIn(content.parts);
  const cleaned = parts.map((part) => {
    const key = ["thoughtSignature", "thought_signature"].find(
      (name) => part[name] !== NO_SIGNATURE && isInvalid(part[name]),
    );
    return key ? withField(part, key, NO_SIGNATURE) : part;
  });
  return cleaned.every((part, i) => part === parts[i]) ? content : { ...content, parts: cleaned };
}

/** The items that followed a reasoning item lose their ids, or the provider would ask for it. */
function fromResponses(items: JsonObject[], isInvalid: IsInvalid): JsonObject[] {
  let isOrphaned = false;
  return items.flatMap((item) => {
    if (item.type === "reasoning") isOrphaned = isInvalid(item.encrypted_content);
    else if (item.role === "user" || stringOr(item.type).endsWith("_output")) isOrphaned = false;
    if (!isOrphaned) return [item];
    return item.type === "reasoning" ? [] : [withoutField(item, "id")];
  });
}

function cleaned(format: Format, entries: JsonObject[], isInvalid: IsInvalid): JsonObject[] {
  if (format === "openai-responses") return fromResponses(entries, isInvalid);
  if (format === "gemini") return entries.map((content) => fromGemini(content, isInvalid));
  // Gateways carry Claude's thinking through Chat Completions in a field of its own.
  if (format !== "anthropic") return entries.map((message) => withoutBlocks(message, "thinking_blocks", isInvalid));
  return entries
    .map((message) => withoutBlocks(message, "content", isInvalid))
    .filter(({ content }) => !Array.isArray(content) || content.length > 0);
}

/** The same request if nothing had to go. */
export function withoutInvalidThinking(
  request: JsonObject,
  format: Format,
  isInvalid: (signature: string) => boolean,
): JsonObject {
  const wire = wireOf(format);
  const entries = objectsIn(wire.open(request).entries);
  const left = cleaned(format, entries, (signature) => typeof signature === "string" && isInvalid(signature));
  return left.length === entries.length && left.every((entry, i) => entry === entries[i])
    ? request
    : wire.withEntries(request, left);
}
