import { type JsonObject, objectsIn, stringOr } from "../../base/json/object.ts";
import type { Asking } from "./asking/asking.ts";

/** Whether the provider refuses this signature. It is false for anything but a string. */
export type IsInvalid = (signature: unknown) => boolean;

/** How a format is served over HTTP, which the fetch wrapper, the proxy and `replay --ask` need to know. */
export interface Endpoint {
  /** Matches the paths that generate from a history. A group that matches is the model's name. */
  path: RegExp;
  /** Where a path also takes other bodies: whether this one is in the format. `pathModel` is the model that the path names. */
  isOwnBody?(request: JsonObject, pathModel: string | undefined): boolean;
  /** The keys that lead to the usage in a reply or a stream's event. The first path that leads to a value counts. */
  usagePaths: string[][];
  /** An error as the provider would write it. */
  errorBody(status: number, message: string, code?: string): JsonObject;
  /** How the provider's overflow error opens. Agents look for these words to start their own recovery. */
  overflowOpening: string;
  /** The entries without the thinking that the provider refuses. An entry that loses nothing is the same object. */
  withoutThinking(entries: JsonObject[], isInvalid: IsInvalid): JsonObject[];
  asking: Asking;
}

const ERROR_TYPES: Record<number, string> = {
  401: "authentication_error",
  403: "permission_error",
  413: "request_too_large",
  500: "api_error",
  502: "api_error",
  503: "overloaded_error",
};

/** The `type` of an error of Anthropic's or OpenAI's shape. */
export const errorType = (status: number): string => ERROR_TYPES[status] ?? "invalid_request_error";

/** Removes Claude's refused thinking blocks from the list in `message[field]`. */
export function withoutThinkingBlocks(message: JsonObject, field: string, isInvalid: IsInvalid): JsonObject {
  const blocks = objectsIn(message[field]);
  const left = blocks.filter(
    (block) => !(stringOr(block.type).endsWith("thinking") && isInvalid(block.signature ?? block.data)),
  );
  return left.length < blocks.length ? { ...message, [field]: left } : message;
}
