export type { ToolOptions } from "../tool-specs.ts";
export { type AdapterOptions, holdall } from "./middleware.ts";
export { holdallTools } from "./tools.ts";
