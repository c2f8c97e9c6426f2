import { HoldallError, pack } from "../../../dist/core/index.js";
import { AS_NEUTRAL } from "../../conversations/messages.mjs";

/** Default options, on the very messages that the AI SDK's peers get. A refusal sends nothing. */
export const holdall = {
  leadIn: 1,
  start({ budget }) {
    const options = { ...AS_NEUTRAL, budget };
    return (history) => {
      try {
        return pack(history, options).request;
      } catch (error) {
        if (error instanceof HoldallError && error.code === "BUDGET_TOO_SMALL") return undefined;
        throw error;
      }
    };
  },
};
