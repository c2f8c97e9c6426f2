// What every adapter gives a session of the model's reply.
import { HoldallError } from "../base/errors.ts";
import type { JsonObject } from "../base/json/object.ts";
import { printFault } from "../base/observers.ts";
import { type CallMark, withMark } from "../engine/session/call-mark.ts";
import type { Session } from "../engine/session/session.ts";

export interface ReplyFacts {
  /** The entries of a finished answer. */
  answer?: JsonObject[] | undefined;
  /** The provider's own count of the request. */
  usage?: unknown;
}

/** It resolves when the session has stored them. */
export type KeepReply = (facts: ReplyFacts) => Promise<void>;

/** Keeps the reply to the call that `mark` names. A fault is printed, since the caller must still get the answer that it paid for. */
export function replyKeeper(session: Session | undefined, mark?: CallMark): KeepReply | undefined {
  if (!session) return undefined;
  return async ({ answer = [], usage }) => {
    if (answer.length === 0 && usage == null) return;
    try {
      await session.append(answer, withMark({ usage }, mark));
    } catch (error) {
      // Usage only refines later counts, and the answer of a session that is being deleted is not wanted.
      const isLoss = answer.length > 0 && !(error instanceof HoldallError && error.code === "CONFLICT");
      if (isLoss) printFault(session, "the answer was not stored in its session", error);
    }
  };
}
