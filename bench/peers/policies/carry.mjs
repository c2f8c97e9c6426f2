import { OPENING } from "../../conversations/messages.mjs";

/**
 * Keeps a peer's state between calls, as an agent would: `reduce` gets what it last returned, and what has arrived.
 * No peer has an option that keeps the task, so the opening is held out of its reach.
 */
export function carry(reduce) {
  let [kept, seen] = [[], OPENING];
  return async (history) => {
    kept = await reduce(kept, history.slice(seen));
    seen = history.length;
    return history.slice(0, OPENING).concat(kept);
  };
}
