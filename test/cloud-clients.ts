// The clouds' official clients. Each is given made-up credentials and its address, so that it looks for neither.
import { AnthropicBedrock } from "@anthropic-ai/bedrock-sdk";
import { AnthropicVertex } from "@anthropic-ai/vertex-sdk";
import { BedrockRuntimeClient, ConverseCommand, ConverseStreamCommand } from "@aws-sdk/client-bedrock-runtime";
import { onTestFinished } from "vitest";
import { AWS_CREDENTIALS } from "./aws-signature.ts";
import { resultOf, TASK } from "./clients.ts";

export const BEDROCK_CLAUDE = "us.anthropic.claude-opus-5-5-v1:0";

/** Given only `accessToken`, the client would still look for Google's default credentials. */
export function vertexClient(origin, options) {
  const authClient = { getRequestHeaders: async () => new Headers({ authorization: "Bearer made-up" }) };
  return new AnthropicVertex({ baseURL: `${origin}/v1`, region: "global", projectId: "p", authClient, ...options });
}

/** It signs its requests, unless `options` has an `apiKey`. */
export function anthropicBedrockClient(baseURL, options) {
  const { accessKeyId: awsAccessKey, secretAccessKey: awsSecretKey } = AWS_CREDENTIALS;
  return new AnthropicBedrock({
    baseURL,
    awsRegion: "us-east-1",
    awsAccessKey,
    awsSecretKey,
    apiKey: null,
    ...options,
  });
}

export function awsClient(endpoint, options) {
  const settings = { region: "us-east-1", defaultsMode: "legacy", authSchemePreference: ["sigv4"], maxAttempts: 1 };
  const client = new BedrockRuntimeClient({ endpoint, credentials: AWS_CREDENTIALS, ...settings, ...options });
  onTestFinished(() => client.destroy());
  return client;
}

/** A streamed message, put together as an application would. */
async function streamedMessage(events) {
  const [reasoningText, toolUse] = [{ text: "", signature: "" }, {}];
  let [text, input] = ["", ""];
  for await (const { contentBlockStart, contentBlockDelta } of events) {
    const delta = contentBlockDelta?.delta ?? {};
    Object.assign(toolUse, contentBlockStart?.start.toolUse);
    Object.assign(reasoningText, delta.reasoningContent);
    text += delta.text ?? "";
    input += delta.toolUse?.input ?? "";
  }
  const last = text ? { text } : { toolUse: { ...toolUse, input: JSON.parse(input) } };
  return { role: "assistant", content: [{ reasoningContent: { reasoningText } }, last] };
}

/** A tool loop in Converse. It resolves to the model's last words. */
export async function converseLoop(client, { stream, ...fields }) {
  const toolConfig = { tools: [{ toolSpec: { name: "read", inputSchema: { json: { type: "object" } } } }] };
  for (const messages = [{ role: "user", content: [{ text: TASK }] }]; ; ) {
    const input = { modelId: BEDROCK_CLAUDE, toolConfig, ...fields, messages };
    const message = stream
      ? await streamedMessage((await client.send(new ConverseStreamCommand(input))).stream)
      : (await client.send(new ConverseCommand(input))).output.message;
    const { text, toolUse } = message.content.at(-1);
    if (!toolUse) return text;
    const toolResult = { toolUseId: toolUse.toolUseId, content: [{ text: resultOf(toolUse.input) }] };
    messages.push(message, { role: "user", content: [{ toolResult }] });
  }
}
