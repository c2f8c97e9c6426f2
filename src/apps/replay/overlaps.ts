// A request logger saves every call of a conversation. The last holds all the others, so only it is replayed.
import { fingerprint, identify } from "../../engine/log/identity.ts";
import type { Recording } from "./recording.ts";

/** A hash of the history at each length. Leading system entries are left out, since they may hold the time. */
function chainOf({ conversation: { entries, lead } }: Recording): string[] {
  let hash = "";
  return entries.map((entry, index) => {
    if (index >= lead) hash = fingerprint(hash + identify(entry).hash);
    return hash;
  });
}

export class Overlaps {
  readonly #earlier = new Set<string | undefined>();
  readonly #ends = new Map<string, string | undefined>();

  add(name: string, recording: Recording): void {
    const chain = chainOf(recording);
    this.#ends.set(name, chain.at(-1));
    for (const hash of chain.slice(recording.conversation.lead, -1)) this.#earlier.add(hash);
  }

  /** Whether another recording goes on from this one. */
  isContinued(name: string): boolean {
    return this.#earlier.has(this.#ends.get(name));
  }
}
