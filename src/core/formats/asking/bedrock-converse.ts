import { isObject, objectsIn } from "../../../base/json/object.ts";
import { type Asking, bearer, omit } from "./asking.ts";

/** It takes one of Bedrock's API keys. Nothing is signed. */
export const converseAsking: Asking = {
  path: (model) => `/model/${encodeURIComponent(model)}/converse`,
  keyHeader: bearer,
  body({ toolConfig, ...request }, _model, moreTools) {
    const config = isObject(toolConfig) ? toolConfig : {};
    const tools = [...objectsIn(config.tools).filter(({ toolSpec }) => toolSpec), ...moreTools];
    return { ...omit(request, ["model", "modelId"]), ...(tools.length > 0 && { toolConfig: { ...config, tools } }) };
  },
};
