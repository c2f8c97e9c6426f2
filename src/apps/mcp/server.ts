import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ErrorCode, ListToolsRequestSchema, McpError } from "@modelcontextprotocol/sdk/types.js";
import { runTool, type ToolSpec } from "../../adapters/tools.ts";

const READS_ONLY = /search|recall/;

/** Serves the tools on standard input and output, until the client leaves and every call has been answered. */
export async function serveMcp(tools: readonly ToolSpec[], version: string): Promise<void> {
  // The low-level server takes JSON Schema, which these tools share with the framework adapters.
  const server = new Server({ name: "holdall", version }, { capabilities: { tools: {} } });
  const running = new Set<Promise<unknown>>();
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: tools.map(({ name, description, schema }) => ({
      name,
      description,
      inputSchema: schema,
      annotations: {
        readOnlyHint: READS_ONLY.test(name),
        destructiveHint: name === "holdall_forget",
        openWorldHint: false,
      },
    })),
  }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
    const tool = tools.find(({ name }) => name === params.name);
    if (!tool) throw new McpError(ErrorCode.InvalidParams, `There is no tool ${params.name}.`);
    const call = runTool(tool, params.arguments, undefined);
    running.add(call);
    const { text, failed } = await call.finally(() => running.delete(call));
    return { content: [{ type: "text", text }], isError: failed };
  });
  const left = new Promise((resolve) => process.stdin.once("end", () => setImmediate(resolve)));
  await server.connect(new StdioServerTransport());
  await left;
  await Promise.allSettled(running);
}
