import { dig, type JsonObject, objectsIn, stringOr } from "../../../base/json/object.ts";
import type { Answers, FollowAnswer } from "./answers.ts";

/** A stream sends text and thinking in pieces, and each call whole. */
function inStream(): FollowAnswer {
  let content = "";
  let thinking = "";
  const calls: JsonObject[] = [];
  let hasFailed = false;
  return ({ message, done, error }) => {
    hasFailed ||= Boolean(error);
    content += stringOr(dig(message, "content"));
    thinking += stringOr(dig(message, "thinking"));
    calls.push(...objectsIn(dig(message, "tool_calls")));
    if (!done || hasFailed) return undefined;
    if (!content && calls.length === 0) return [];
    return [
      { role: "assistant", content, ...(thinking && { thinking }), ...(calls.length > 0 && { tool_calls: calls }) },
    ];
  };
}

/** A whole reply has the shape of a stream's last event. */
export const ollamaAnswers: Answers = { inReply: (reply) => inStream()(reply) ?? [], inStream };
