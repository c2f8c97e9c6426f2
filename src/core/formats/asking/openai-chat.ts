import { type Asking, bearer, omit, withCallersTools } from "./asking.ts";

/** `plugins` is how OpenRouter turns on a search. */
const LEFT_OUT = ["stream", "stream_options", "n", "store", "metadata", "web_search_options", "plugins"];

export const chatAsking: Asking = {
  path: () => "/v1/chat/completions",
  keyHeader: bearer,
  body: (request, model, moreTools) =>
    withCallersTools(
      { ...omit(request, LEFT_OUT), model },
      ({ type = "function" }) => type === "function" || type === "custom",
      moreTools,
    ),
};
