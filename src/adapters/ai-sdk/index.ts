export type { AdapterOptions } from "../packer.ts";
export { aiSdkEmbedder } from "./embedder.ts";
export { aiSdkLlm } from "./llm.ts";
export { holdall } from "./middleware.ts";
export type { ToolOptions } from "./shared/tool-specs.ts";
export { holdallTools } from "./tools.ts";
