import { type Format, type RecallSchema, type RecallTools, wireOf } from "../formats/index.ts";
import { RECALL_TOOL_NAME } from "../outline/marks.ts";

const DESCRIPTION =
  "Reads parts of this conversation that were shortened or left out. Give the ref from a [holdall: …] note to get that text exactly, or a query to search all of it.";

/** An element for the request's `tools`. Answer its calls by passing their arguments to `recall`. */
export function recallTool<F extends Format>(format: F): RecallTools[F] {
  const schema: RecallSchema = {
    type: "object",
    properties: {
      ref: { type: "string", description: "A ref, such as e12-abc." },
      offset: { type: "integer", description: "With ref: the `next` of the page before." },
      query: { type: "string", description: "Words to search for, when there is no ref." },
    },
  };
  return wireOf(format).recallTool({ name: RECALL_TOOL_NAME, description: DESCRIPTION }, schema) as RecallTools[F];
}
