import { HoldallError } from "../base/errors.ts";
import type { Session } from "../engine/session/session.ts";

/** Gives the session the provider's count for the call that it last prepared. */
export async function passUsage(session: Session | undefined, usage: unknown): Promise<void> {
  if (!session || usage == null) return;
  try {
    await session.append([], { usage });
  } catch (error) {
    // The answer is paid for and matters more than the count. A lasting fault fails the next `prepare`.
    if (!(error instanceof HoldallError)) throw error;
  }
}
