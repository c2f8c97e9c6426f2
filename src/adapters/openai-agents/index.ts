export type { ToolOptions } from "../tool-specs.ts";
export { type AdapterOptions, holdall } from "./filter.ts";
export { holdallTools } from "./tools.ts";
