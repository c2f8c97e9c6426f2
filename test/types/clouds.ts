// Compiled, never run: each way in fits its client without a cast.
import { AnthropicBedrock } from "@anthropic-ai/bedrock-sdk";
import { type BedrockRuntimeClient, ConverseCommand, type ConverseCommandInput } from "@aws-sdk/client-bedrock-runtime";
import { pack, recallTool } from "holdall";
import { anthropicMiddleware, bedrockPlugin, holdall } from "holdall/fetch";
import { type ChatRequest, Ollama } from "ollama";

export const claudeOnBedrock = () => new AnthropicBedrock({ middleware: [anthropicMiddleware({ cache: true })] });

export function converse(client: BedrockRuntimeClient, input: ConverseCommandInput) {
  client.middlewareStack.use(bedrockPlugin({ budget: 32_000 }));
  const toolConfig = { tools: [recallTool("bedrock-converse")] };
  return client.send(new ConverseCommand(pack({ ...input, toolConfig }, { format: "bedrock-converse" }).request));
}

export function ollama(request: ChatRequest & { stream: false }) {
  const tools = [recallTool("ollama")];
  return new Ollama({ fetch: holdall() }).chat(pack({ ...request, tools }, { format: "ollama" }).request);
}
