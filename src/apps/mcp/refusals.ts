// A client sees only text, so each refusal ends with its code.
import { type JSONRPCMessage, ProtocolErrorCode } from "@modelcontextprotocol/server";
import type { ToolSpec } from "../../adapters/tools.ts";
import { HoldallError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json/object.ts";
import { checkLimit } from "../../base/limits.ts";

export const MOST_MESSAGE_BYTES = 10 * 2 ** 20;
/** No tool takes more: this is all that a session may pin. */
const MOST_ARGUMENT_CHARACTERS = 1_000_000;

export function withCodedRefusals(tool: ToolSpec): ToolSpec {
  async function run(input: JsonObject): Promise<unknown> {
    try {
      for (const [name, value] of Object.entries(input))
        if (typeof value === "string")
          checkLimit(name, value.length, MOST_ARGUMENT_CHARACTERS, "characters", "Send less");
      return await tool.run(input);
    } catch (cause) {
      if (!(cause instanceof HoldallError)) throw cause;
      throw new HoldallError(cause.code, `${cause.message} (${cause.code})`, { cause });
    }
  }
  return { ...tool, run };
}

/** The answer to a message that was too long to read. A notification gets none. */
export function tooLongAnswer({ id, method }: JsonObject): JSONRPCMessage | undefined {
  if (typeof id !== "string" && typeof id !== "number") return undefined;
  const message = `The message has more than ${MOST_MESSAGE_BYTES} bytes. Send less. (LIMIT_EXCEEDED)`;
  if (method !== "tools/call") return { jsonrpc: "2.0", id, error: { code: ProtocolErrorCode.InvalidParams, message } };
  return { jsonrpc: "2.0", id, result: { content: [{ type: "text", text: `Error: ${message}` }], isError: true } };
}
