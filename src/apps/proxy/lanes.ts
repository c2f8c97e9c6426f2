// Counting is synchronous, so requests queue for one of two editors, and a large one never holds up an ordinary one.
import { failedEdit } from "../../adapters/http/edit.ts";
import type { ReplyFacts } from "../../adapters/keep-reply.ts";
import { HoldallError } from "../../base/errors.ts";
import { stringifyExact } from "../../base/json/exact.ts";
import { printFault } from "../../base/observers.ts";
import type { CallMark } from "../../engine/session/call-mark.ts";
import type { Arrival } from "./body.ts";
import type { Caller } from "./caller.ts";
import { TOO_LARGE, type Work } from "./channel.ts";
import { type Done, EditorLost, EditorProcess } from "./editor-process.ts";
import { type Allowance, allowancesOf, ORDINARY_BYTES, ORDINARY_EDITING_BYTES } from "./limits.ts";
import type { EditorSettings } from "./options.ts";
import { Refusal, tooLarge } from "./refusal.ts";
import { Room } from "./room.ts";

/** About what an editor counts in a millisecond. A body lets smaller ones pass for as long as it would delay them. */
const BYTES_PER_MS = 1000;

/** One editor, which starts when first needed and again after it has ended, and the queue for it. */
function createLane(settings: EditorSettings, allowance: Allowance, limit: number, roomBytes: number) {
  const room = new Room(roomBytes);
  const turns = new Room(1);
  let current: EditorProcess | undefined;

  function editor(): EditorProcess {
    if (!current?.isUsable) current = new EditorProcess(settings, allowance);
    return current;
  }

  async function run(work: Work, { body, encoding, signal }: Arrival): Promise<Done> {
    const yieldMs = body.length / BYTES_PER_MS;
    // The heap is sized for one large body, so such a body takes the room of the largest.
    // So does a call of the API, whose answer may be far larger than its body.
    const isSized = !encoding && body.length <= ORDINARY_BYTES && work.kind !== "api";
    const share = await room.take(isSized ? body.length : limit, signal, yieldMs);
    try {
      const turn = await turns.take(1, signal, yieldMs);
      const passTurn = (): void => turn.resize(0);
      const task = { ...work, encoding, limit };
      const done = await (async () => editor().run(task, body, signal, passTurn))().finally(passTurn);
      share.resize(done.body.length);
      done.body.onFreed = () => share.resize(0);
      return done;
    } catch (error) {
      share.resize(0);
      throw error;
    }
  }

  return { editor, run, waiting: () => room.waiting + turns.waiting, close: () => current?.close() };
}

export class Lanes {
  readonly #maxBodyBytes: number;
  readonly #ordinary: ReturnType<typeof createLane>;
  readonly #large: ReturnType<typeof createLane>;

  constructor(settings: EditorSettings, maxBodyBytes: number) {
    const { ordinary, large } = allowancesOf(maxBodyBytes, settings.engine?.embedder.embedder === "local");
    this.#maxBodyBytes = maxBodyBytes;
    this.#ordinary = createLane(settings, ordinary, Math.min(ORDINARY_BYTES, maxBodyBytes), ORDINARY_EDITING_BYTES);
    // The margin lets an edit start while the small results of earlier ones are still being sent.
    this.#large = createLane(settings, large, maxBodyBytes, maxBodyBytes * 1.125);
  }

  /** Rejects if the settings are wrong or the store cannot be opened. */
  async open(): Promise<void> {
    await this.#ordinary.editor().opened;
  }

  /** How many requests wait for an editor. */
  get waiting(): number {
    return this.#ordinary.waiting() + this.#large.waiting();
  }

  /**
   * The caller releases the result's body. What proves too much for one editor goes on to the next. The last has empty
   * caches, so it has the most room.
   */
  async perform(work: Work, arrival: Arrival): Promise<Done> {
    const large = this.#large;
    for (const lane of arrival.body.length > ORDINARY_BYTES ? [large, large] : [this.#ordinary, large, large]) {
      try {
        const done = await lane.run(work, arrival);
        if (!arrival.signal.aborted) return done;
        done.body.release();
        throw arrival.signal.reason;
      } catch (error) {
        const isTooLarge = error instanceof HoldallError && error.code === TOO_LARGE;
        if (arrival.signal.aborted || !(isTooLarge || error instanceof EditorLost)) throw error;
        if (lane === large && isTooLarge) throw tooLarge(this.#maxBodyBytes);
        if (lane === large && error instanceof EditorLost && error.wasFresh) break;
        if (!isTooLarge && work.kind === "api" && !work.call.isRepeatable)
          throw new HoldallError("STORE_UNAVAILABLE", "The process storing this ended. It may have been stored.");
      }
    }
    throw new Refusal(413, "reading this body takes more memory than the proxy has. Raise --max-body, or send less.");
  }

  /** It never rejects. A reply that is not stored reaches its session with the client's next request. */
  async keepReply(caller: Caller, mark: CallMark | undefined, facts: ReplyFacts): Promise<void> {
    try {
      await this.#ordinary.editor().run({ kind: "reply", caller, json: stringifyExact({ ...facts, mark }) });
    } catch (error) {
      // The answer of a session that is being deleted is not wanted.
      const { reason } = failedEdit(error) as { reason: string };
      if (facts.answer?.length && reason !== "CONFLICT") printFault(this, "an answer was not stored", reason);
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.#ordinary.close(), this.#large.close()]);
  }
}
