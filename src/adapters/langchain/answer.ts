import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import { dig, type JsonObject, objectsIn, stringOr } from "../../base/json/object.ts";
import { messageViews } from "./message-view.ts";

const FAILED = /error|failed|content_filter|refusal|safety/i;

/** A stream that breaks off throws. An answer that the provider stopped does not, and says so in one of these fields. */
function hasFailed({ response_metadata: metadata, additional_kwargs: extra }: AIMessage): boolean {
  return ["finish_reason", "finishReason", "stop_reason", "status"].some((key) =>
    FAILED.test(stringOr(dig(metadata, key) ?? dig(extra, key))),
  );
}

/** The views of what a model call adds to the agent's state: a message or, with a structured response, several. */
export function answerIn(reply: AIMessage): JsonObject[] {
  if (!AIMessage.isInstance(reply)) return messageViews(objectsIn(dig(reply, "messages")) as unknown as BaseMessage[]);
  const views = hasFailed(reply) ? [] : messageViews([reply]);
  return views.filter(({ content }) => objectsIn(content).some(({ type }) => type !== "reasoning"));
}
