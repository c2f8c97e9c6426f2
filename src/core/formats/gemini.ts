import { invalidRequest } from "../../base/errors.ts";
import { dig, isObject, type JsonObject, objectsIn, stringOr, withField } from "../../base/json/object.ts";
import type { ToolDefinition } from "../tokens/tool-cost.ts";
import {
  optionalObjects,
  requireList,
  requireObject,
  requireRole,
  requireString,
  walkParts,
  walkText,
} from "./content.ts";
import { mediaPiece } from "./media-piece.ts";
import { opaquePiece, type Piece, type Role, type Visit } from "./piece.ts";
import type { Wire } from "./wire.ts";

const ROLES: Record<string, Role> = { user: "user", model: "model", function: "user", tool: "user" };

/** The REST API takes every field in camelCase and in snake_case. This is the spelling in use. */
function spelled(object: JsonObject, camelCase: string): string {
  if (object[camelCase] != null) return camelCase;
  const snakeCase = camelCase.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return object[snakeCase] != null ? snakeCase : camelCase;
}

function field(object: unknown, camelCase: string): unknown {
  return isObject(object) ? (object[spelled(object, camelCase)] ?? undefined) : undefined;
}

/** The SDK lets a string, a part or a list of parts stand for one content. */
function asParts(value: unknown): unknown[] {
  if (isObject(value) && "parts" in value) return asParts(value.parts);
  return (Array.isArray(value) ? value : [value]).map((part) => (typeof part === "string" ? { text: part } : part));
}

function asContents(contents: unknown): unknown[] {
  const isContent = (value: unknown): boolean => isObject(value) && ("parts" in value || "role" in value);
  if (typeof contents === "string" || isObject(contents))
    return [isContent(contents) ? contents : { role: "user", parts: asParts(contents) }];
  const list = requireList(contents, "contents", "a list in the gemini format");
  return list.length === 0 || list.some(isContent) ? list : [{ role: "user", parts: asParts(list) }];
}

/** The SDK keeps under `config` what REST keeps at the top or under `generationConfig`. */
const settingsOf = (request: JsonObject): JsonObject => (isObject(request.config) ? request.config : request);

function readTools(tool: JsonObject): ToolDefinition[] {
  const declarations = field(tool, "functionDeclarations");
  if (!declarations) return [{ name: Object.keys(tool)[0] ?? "", description: "", hidden: true }];
  return objectsIn([declarations].flat()).map((declaration) => ({
    name: stringOr(declaration.name),
    description: stringOr(declaration.description),
    schema: declaration.parameters ?? field(declaration, "parametersJsonSchema"),
  }));
}

function readMedia(part: JsonObject): Piece | undefined {
  const file = field(part, "inlineData") ?? field(part, "fileData");
  if (!file) return undefined;
  return mediaPiece(
    stringOr(field(file, "mimeType"), "video"),
    dig(file, "data"),
    dig(field(part, "mediaResolution"), "level"),
  );
}

function walkResponse(value: unknown, place: string, visit: Visit, locked: boolean): JsonObject | null {
  const answer = requireObject(value, place);
  const name = requireString(answer.name, `${place}.name`);
  const response = requireObject(answer.response ?? {}, `${place}.response`);
  const [first, ...others] = Object.entries(response);
  const sole = others.length === 0 && typeof first?.[1] === "string" ? { key: first[0], text: first[1] } : undefined;
  const failed = response.error != null;
  const text = sole?.text ?? JSON.stringify(response);
  const edit = visit({ kind: "result", id: stringOr(answer.id, name), name, text, json: !sole, failed, locked });
  // The response may refer to its media by name, so the two leave together, with their step.
  for (const part of objectsIn(answer.parts))
    visit({ ...(readMedia(part) ?? opaquePiece(part)), inResult: true, locked: true });
  if (edit == null) return edit === null ? null : answer;
  return { ...answer, response: { [sole?.key ?? (failed ? "error" : "output")]: edit } };
}

function walkPart(part: JsonObject, place: string, visit: Visit): JsonObject | null {
  const sealed = stringOr(field(part, "thoughtSignature")).length;
  const locked = sealed > 0;
  if (locked || part.thought)
    visit({ kind: "reasoning", text: part.thought ? stringOr(part.text) : "", sealed, locked: true });
  if (part.thought && typeof part.text === "string") return part;
  if (part.text != null) return walkText(part, place, visit, locked);

  const callKey = spelled(part, "functionCall");
  if (part[callKey] != null) {
    const call = requireObject(part[callKey], `${place}.${callKey}`);
    const name = requireString(call.name, `${place}.${callKey}.name`);
    const edit = visit({
      kind: "call",
      id: stringOr(call.id, name),
      name,
      text: JSON.stringify(call.args ?? {}),
      json: true,
      locked,
    });
    return edit == null ? part : { ...part, [callKey]: { ...call, args: JSON.parse(edit) } };
  }
  const responseKey = spelled(part, "functionResponse");
  if (part[responseKey] != null) {
    const answer = walkResponse(part[responseKey], `${place}.${responseKey}`, visit, locked);
    return answer && withField(part, responseKey, answer);
  }
  const media = readMedia(part);
  const edit = visit(
    media ? { ...media, locked } : opaquePiece({ ...part, thoughtSignature: undefined, thought_signature: undefined }),
  );
  return edit == null ? part : { text: edit };
}

export const gemini: Wire = {
  listField: "contents",
  typicalModel: "gemini",
  acceptsSystemEntry: false,
  joinsResults: false,
  systemPrecedesModel: false,

  open(request) {
    const settings = settingsOf(request);
    const generation = field(request, "generationConfig") ?? settings;
    const system = field(settings, "systemInstruction");
    const mode = dig(field(field(settings, "toolConfig"), "functionCallingConfig"), "mode");
    return {
      entries: asContents(request.contents),
      place: "contents",
      preamble: {
        system: system
          ? optionalObjects(asParts(system), "systemInstruction.parts").map((part) => stringOr(part.text))
          : [],
        tools: optionalObjects([settings.tools ?? []].flat(), "tools").flatMap(readTools),
        forcesTool: mode === "ANY",
        outputSchema: field(generation, "responseJsonSchema") ?? field(generation, "responseSchema"),
      },
      serverState: field(settings, "cachedContent") ? "cachedContent" : undefined,
      mediaDetail: stringOr(field(generation, "mediaResolution")) || undefined,
    };
  },
  withEntries: (request, contents) => ({ ...request, contents }),
  withSystemText(request, text) {
    const settings = settingsOf(request);
    if (field(settings, "cachedContent")) return undefined;
    const key = spelled(settings, "systemInstruction");
    const system = settings[key];
    const parts = [...(system ? asParts(system) : []), { text }];
    const changed = { [key]: isObject(system) && "parts" in system ? { ...system, parts } : { parts } };
    // The SDK reads only `config` and REST only the top level. A REST body has its model in the URL.
    const restFields = ["systemInstruction", "tools", "generationConfig", "safetySettings"];
    const forSdk = settings !== request || ("model" in request && restFields.every((name) => !field(request, name)));
    return forSdk
      ? { ...request, config: { ...(settings === request ? {} : settings), ...changed } }
      : { ...request, ...changed };
  },

  roleOf(content, place) {
    const role = content.role ? requireRole(content, place, ROLES, "gemini") : "user";
    return role === "user" && objectsIn(content.parts).some((part) => field(part, "functionResponse")) ? "tool" : role;
  },
  walk(content, place, visit) {
    if (!Array.isArray(content.parts))
      throw invalidRequest(`${place}.parts`, content.parts, "a list in the gemini format");
    const parts = walkParts(content.parts, `${place}.parts`, (part, at) => walkPart(part, at, visit));
    return parts !== content.parts && parts.length === 0 ? null : withField(content, "parts", parts);
  },
  say: (role, text) => ({ role, parts: [{ text }] }),
  fail: ({ id, name }, _caller, error) => ({
    role: "user",
    parts: [{ functionResponse: { ...(id !== name && { id }), name, response: { error } } }],
  }),
  splitsCalls: false,
  batchesResults: true,
  join: (first, second) => ({ ...first, ...second, parts: [...asParts(first), ...asParts(second)] }),
};
