export type { AdapterOptions } from "../packer.ts";
export type { ToolOptions } from "../tool-specs.ts";
export { aiSdkEmbedder } from "./embedder.ts";
export { aiSdkLlm } from "./llm.ts";
export { holdall } from "./middleware.ts";
export { holdallTools } from "./tools.ts";
