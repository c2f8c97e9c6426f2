// The one core of the fetch wrapper and the proxy: edit, send, and recover from the errors that an edit can put right.
import { LRUCache } from "lru-cache";
import type { JsonObject } from "../../base/json/object.ts";
import { endpointOf } from "../../core/formats/index.ts";
import { sizesAfter } from "../../core/tokens/cut-short.ts";
import { newHolder } from "../packer.ts";
import type { Attempt, BodyEdit, Edited, Lessons } from "./edit.ts";
import { isSmaller, limitsAfter } from "./learned-limits.ts";
import { isThinkingError, mayBeRefusal } from "./refusals.ts";
import type { Route } from "./route.ts";
import type { ReplyListener } from "./watch-reply.ts";

const MOST_OVERFLOW_RETRIES = 3;
const MOST_ERROR_LENGTH = 65_536;
const MOST = { callers: 1000, models: 100, signatures: 2000, bytes: 16 * 2 ** 20 };

export interface Exchange<Reply, Body> {
  route: Route;
  /** What is learned from one caller's errors applies to that caller alone. */
  caller: string;
  edit(attempt: Attempt): Promise<BodyEdit<Body>>;
  /** Sends the edit's body, or without one the original. */
  send(edit: BodyEdit<Body>): Promise<Reply>;
  /** The size of the body that was last sent. It is needed only after a refusal. */
  bytesOf(body: Body | undefined): number;
  /** The start of the reply's body, of about this length. The reply stays whole. */
  startOf(reply: Reply, length: number): Promise<string>;
  discard(reply: Reply): void;
}

export interface Relayed<Reply> {
  /** The provider's reply, or the refusal of a request that must not be sent. */
  result: { reply: Reply; isAccepted: boolean } | { error: JsonObject; status: number };
  edit: BodyEdit<unknown>;
  retries: number;
  /** Takes the reply's usage, where no session watches it. A server that cuts prompts shows it there. */
  onUsage?: ReplyListener["onUsage"];
}

/** The response headers that say what Holdall did. */
export function headersOf({ edit, retries }: Relayed<unknown>): Record<string, string> {
  const common = { "holdall-status": edit.status, "holdall-retries": String(retries) };
  if ("reason" in edit) return { ...common, "holdall-reason": edit.reason };
  return {
    ...common,
    "holdall-tokens-before": String(edit.before),
    "holdall-tokens-after": String(edit.after),
    "holdall-cut": String(edit.cut),
    ...(edit.warnings.length > 0 && { "holdall-warnings": edit.warnings.join(", ") }),
  };
}

export const noLessons = (): Lessons => ({ limits: new Map(), invalidThinking: new Set() });

const newest = <T>(items: Iterable<T>, count: number): T[] => [...items].slice(-count);

export class Relay {
  readonly #holder = newHolder();
  readonly #lessons = new LRUCache<string, Lessons>({
    max: MOST.callers,
    maxSize: MOST.bytes,
    sizeCalculation: ({ limits, invalidThinking }) => 500 + 900 * limits.size + 40 * invalidThinking.size,
  });

  async run<Reply extends { status: number }, Body>(exchange: Exchange<Reply, Body>): Promise<Relayed<Reply>> {
    const { route, caller } = exchange;
    const key = `${route.format} ${caller}`;
    const holder = `${this.#holder} ${caller}`;
    const known = this.#lessons.get(key) ?? noLessons();
    const learned = noLessons();
    let edit = await exchange.edit({ route, holder, lessons: known, dropThinking: false });
    if (edit.status === "refused") {
      const { errorBody, overflowOpening } = endpointOf(route.format);
      const { reason, message, httpStatus: status } = edit;
      const error =
        reason === "BUDGET_TOO_SMALL"
          ? errorBody(status, `${overflowOpening}. Holdall: ${message}`, "context_length_exceeded")
          : errorBody(status, `Holdall did not send this request (${reason}). ${message}`, reason);
      return { result: { error, status }, edit, retries: 0 };
    }

    for (let [overflows, retries] = [0, 0]; ; retries++) {
      const reply = await exchange.send(edit);
      const isAccepted = reply.status < 300;
      const done = { result: { reply, isAccepted }, edit, retries };
      // Only what worked is kept, so that one odd request cannot shrink all later ones.
      if (isAccepted && retries > 0) this.#learn(key, learned, known);
      if ("reason" in edit) return done;
      if (isAccepted) return { ...done, onUsage: this.#watcherOf(key, edit) };
      if (!mayBeRefusal(reply.status)) return done;

      const refusal = await exchange.startOf(reply, MOST_ERROR_LENGTH);
      const tried = learned.limits.get(edit.target) ?? known.limits.get(edit.target);
      const limits = limitsAfter(refusal, reply.status, { ...edit, bytes: exchange.bytesOf(edit.body) }, tried);
      const dropThinking = !limits && learned.invalidThinking.size === 0 && isThinkingError(refusal);
      if (limits && overflows++ < MOST_OVERFLOW_RETRIES) learned.limits.set(edit.target, limits);
      else if (!dropThinking) return done;
      const next = await exchange.edit({ route, holder, lessons: combined(known, learned), dropThinking });
      if ("reason" in next || (dropThinking ? next.droppedThinking.length === 0 : !isSmaller(next, edit))) return done;
      for (const hash of next.droppedThinking) learned.invalidThinking.add(hash);
      exchange.discard(reply);
      edit = { ...next, cut: true };
    }
  }

  #learn(key: string, learned: Lessons, known = noLessons()): void {
    this.#lessons.set(key, combined(this.#lessons.get(key) ?? known, learned));
  }

  #watcherOf(key: string, { target, after, mark, warnings }: Edited<unknown>): ReplyListener["onUsage"] {
    if (mark || warnings.includes("UNKNOWN_COST")) return undefined;
    return (usage) => {
      // Only these fields always hold the whole prompt's size. A server that counts nothing reports 0.
      const reported = usage.prompt_tokens ?? usage.prompt_eval_count;
      if (typeof reported !== "number" || reported <= 0) return;
      const limits = this.#lessons.get(key)?.limits.get(target) ?? {};
      const readings = sizesAfter(limits, { counted: after, reported });
      if (readings.highest === limits.highest && readings.cutShort === limits.cutShort) return;
      this.#learn(key, { ...noLessons(), limits: new Map([[target, { ...limits, ...readings }]]) });
    };
  }
}

function combined(older: Lessons, newer: Lessons): Lessons {
  const signatures = Math.max(MOST.signatures, newer.invalidThinking.size);
  return {
    limits: new Map(newest([...older.limits, ...newer.limits], MOST.models)),
    invalidThinking: new Set(newest([...older.invalidThinking, ...newer.invalidThinking], signatures)),
  };
}
