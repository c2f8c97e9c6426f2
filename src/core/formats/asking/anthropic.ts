import { stringOr } from "../../../base/json/object.ts";
import { type Asking, omit, withCallersTools } from "./asking.ts";

/** The version that every compatible server knows, and that still accepts a `temperature`. */
const VERSION = "2023-06-01";
/** The field is required, and logs of agents lack it. */
const MAX_TOKENS = 4096;
const LEFT_OUT = ["stream", "betas", "mcp_servers", "container", "context_management", "thread"];
/** A request that was saved on its way to Vertex or Bedrock has these, and the Messages API refuses them. */
const CLOUD_FIELDS = ["anthropic_version", "anthropic_beta"];
const CALLERS_TOOL = /^(custom$|(bash|text_editor|computer|memory)_\d)/;

export const anthropicAsking: Asking = {
  path: () => "/v1/messages",
  keyHeader: (key) => ({ "x-api-key": key }),
  headers: { "anthropic-version": VERSION },
  body: (request, model, moreTools) =>
    withCallersTools(
      { max_tokens: MAX_TOKENS, ...omit(request, [...LEFT_OUT, ...CLOUD_FIELDS]), model },
      ({ type }) => CALLERS_TOOL.test(stringOr(type, "custom")),
      moreTools,
    ),
};
