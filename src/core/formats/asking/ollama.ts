import { isObject } from "../../../base/json/object.ts";
import { type Asking, bearer, withCallersTools } from "./asking.ts";

export const ollamaAsking: Asking = {
  path: () => "/api/chat",
  keyHeader: bearer,
  // Unless it is told not to, Ollama streams, and silently drops the messages that do not fit. It runs no tools itself.
  body: (request, model, moreTools) =>
    withCallersTools({ ...request, model, stream: false, truncate: false }, () => true, moreTools),
  withWindow: (request, tokens) => ({
    ...request,
    options: { ...(isObject(request.options) && request.options), num_ctx: tokens },
  }),
};
