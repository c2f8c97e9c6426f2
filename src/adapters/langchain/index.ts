export type { ToolOptions } from "../ai-sdk/shared/tool-specs.ts";
export { type AdapterOptions, holdall } from "./middleware.ts";
export { holdallTools } from "./tools.ts";
