import type { Conversation } from "./conversation.ts";
import { RECALL_TOOL_NAME } from "./marks.ts";

/** A client of MCP puts the server's name before the tool's, as in `mcp__holdall__holdall_recall`. */
const PREFIXED = new RegExp(`^[\\w.-]{1,64}[_.-]${RECALL_TOOL_NAME}$`);
/** In JSON, a namespace's name and then one of its tools, with no other namespace between them. */
const IN_NAMESPACE = new RegExp(`^,"name":"([\\w-]{1,64})".*"name":"${RECALL_TOOL_NAME}"`);
/** A tool that runs code declares the tools that the code can call. */
const IN_CODE = new RegExp(`declare const tools: \\{ (\\w{0,64}${RECALL_TOOL_NAME})\\(`);

function nameInDefinition(json: string): string | undefined {
  if (!json.includes(RECALL_TOOL_NAME)) return undefined;
  const namespaces = json.split('"type":"namespace"').map((part) => IN_NAMESPACE.exec(part)?.[1]);
  const namespace = namespaces.find(Boolean);
  return namespace ? `${namespace}.${RECALL_TOOL_NAME}` : IN_CODE.exec(json)?.[1];
}

/** What the model must call the recall tool, if the request offers it. */
export function recallToolName({ envelope, outlines, lead }: Conversation): string | undefined {
  const { tools } = envelope.preamble;
  if (tools.some(({ name }) => name === RECALL_TOOL_NAME)) return RECALL_TOOL_NAME;
  const prefixed = tools.find(({ name }) => PREFIXED.test(name));
  if (prefixed) return prefixed.name;
  // Codex declares its tools in an entry at the head of the list.
  const declared = outlines.slice(0, lead).flatMap(({ pieces }) => pieces.filter(({ kind }) => kind === "opaque"));
  const definitions = [...tools.map(({ description }) => description), ...declared.map(({ text }) => text)];
  return definitions.map(nameInDefinition).find(Boolean);
}
