import { HoldallError } from "../../../base/errors.ts";
import { dig, type JsonObject, objectsIn, stringOr, withoutField } from "../../../base/json/object.ts";
import { type Asking, bearer, omit, withCallersTools } from "./asking.ts";

/** With `truncation` or `context_management`, the provider would cut the history itself. */
const LEFT_OUT = ["stream", "stream_options", "background", "truncation", "context_management"];
const CALLERS_TOOL = /^(function|custom|namespace|local_shell|apply_patch|computer\w*)$/;
const WHOLE_WITHOUT_ID = /^(message|function_call|custom_tool_call)$/;

const isCallers = (tool: JsonObject): boolean =>
  CALLERS_TOOL.test(stringOr(tool.type)) || (tool.type === "shell" && dig(tool, "environment", "type") === "local");

/** When nothing is stored, the provider can look up neither reasoning nor an item's id. */
function standingAlone(item: JsonObject): JsonObject[] {
  if (item.type === "reasoning") return [];
  if (item.type === "additional_tools") {
    const tools = objectsIn(item.tools).filter(isCallers);
    return tools.length > 0 ? [{ ...item, tools }] : [];
  }
  return [WHOLE_WITHOUT_ID.test(stringOr(item.type)) ? withoutField(item, "id") : item];
}

export const responsesAsking: Asking = {
  path: () => "/v1/responses",
  keyHeader: bearer,
  body(request, model, moreTools) {
    if (request.prompt)
      throw new HoldallError(
        "INVALID_REQUEST",
        "It uses a stored prompt, which may hold tools that the provider runs.",
      );
    const input = objectsIn(request.input).flatMap(standingAlone);
    return withCallersTools({ ...omit(request, LEFT_OUT), model, input, store: false }, isCallers, moreTools);
  },
};
