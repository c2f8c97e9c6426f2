// Prepares, checks and commits a session's rolling summary. It takes effect at the next cut.

import { setTimeout as sleep } from "node:timers/promises";
import { HoldallError, messageOf } from "../../../base/errors.ts";
import type { Tokenizer } from "../../../core/tokens/counter.ts";
import type { GuardedLlm } from "../../llm/llm.ts";
import { branchTo, type Link, type Log, type SessionName } from "../../log/log.ts";
import type { Logs } from "../../log/logs.ts";
import { extractFacts } from "../../memory/extract.ts";
import { readShown } from "../../memory/forgotten.ts";
import { withResults } from "../../memory/search-results.ts";
import type { SummaryOptions } from "../../options.ts";
import type { PassageIndex } from "../../passages/passage-index.ts";
import { isRemoval } from "../../store/guard.ts";
import { gaveUp } from "../../store/patience.ts";
import { batches } from "../../store/tables.ts";
import { abortable } from "../../waiting.ts";
import { takeLease } from "./lease.ts";
import { conversationBrief, createSummariser } from "./summarise.ts";
import { chunksOf, type Speech, speechesIn } from "./transcript.ts";

export interface SummaryJob {
  /** The room for history in the session's requests, and how they are counted. */
  room: number;
  count: Tokenizer;
  /** The last entry of the request that needs it, which may be an edit or an aside. Default: the head. */
  entry?: number;
  /** The caller asked for it: it does not wait out a back-off, and reads to the end however long that takes. */
  demanded?: boolean;
  signal?: AbortSignal | undefined;
}

const POLL_MS = 100;
const CAP = { share: 0.15, least: 100, usual: 1500 };
/** Unless demanded, a run stops after this many chunks, and the next call starts another. */
const MOST_CHUNKS = 16;

export type Summaries = ReturnType<typeof createSummaries>;

export function createSummaries(
  logs: Logs,
  index: PassageIndex,
  model: GuardedLlm,
  closing: AbortSignal,
  options: SummaryOptions,
) {
  const { blocking = false } = options;
  const runs = new Map<string, Promise<string | undefined>>();

  /** Brings the summary up to the job's entry. It never rejects: it resolves to what went wrong, if anything did. */
  function update(name: SessionName, job: SummaryJob): Promise<string | undefined> {
    const key = JSON.stringify([name.user, name.id]);
    const running = runs.get(key);
    if (running) return job.demanded || blocking ? running.then(() => update(name, job)) : running;
    const run = runOnce(name, job)
      // A removal takes the lease along with the summaries, so there is nothing to release or report.
      .catch((error: unknown) => (isRemoval(error) ? undefined : messageOf(error)))
      .finally(() => runs.delete(key));
    runs.set(key, run);
    return run;
  }

  /**
   * As `update`, but it waits only as long as one model call may take, whatever the run waits for or how many calls it makes.
   * The run then goes on in the background, for a later cut: started afresh each time, it might never get past a long entry.
   */
  async function waitFor(name: SessionName, job: SummaryJob): Promise<string | undefined> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<string>((resolve) => {
      timer = setTimeout(resolve, model.timeoutMs, `Writing it took more than ${model.timeoutMs} ms.`);
    });
    return abortable(Promise.race([update(name, job), late]), job.signal).finally(() => clearTimeout(timer));
  }

  async function idle(): Promise<void> {
    while (runs.size > 0) await Promise.all(runs.values());
  }

  /** What is left to summarise, with the right to do it. A caller that waits for the summary also waits for another process's. */
  async function claimWork(name: SessionName, { demanded = false, signal, entry }: SummaryJob) {
    for (;;) {
      signal?.throwIfAborted();
      const claim = await logs.change(name, async (log, guard) => {
        const branch = branchTo(log.link(entry ?? log.head.seq));
        const earlier = log.summaryOf(branch);
        const unread = branch.slice(earlier?.entry.length ?? 0);
        const lease = unread.length > 0 && (await takeLease(guard, log, model.timeoutMs, demanded));
        return typeof lease === "object" ? { log, guard, unread, lease, summary: earlier?.text ?? "" } : lease;
      });
      if (typeof claim === "object") return claim;
      if (claim !== "taken" || !(demanded || blocking) || closing.aborted) return undefined;
      await sleep(POLL_MS, undefined, { signal });
    }
  }

  async function extract(name: SessionName, signal: AbortSignal | undefined): Promise<void> {
    try {
      await extractFacts(index, { ...model, ask: (call) => model.ask(call, signal) }, name);
    } catch (error) {
      if (!signal?.aborted) index.observer.onWarning({ code: "EXTRACT_FAILED", message: messageOf(error) });
    }
  }

  async function runOnce(name: SessionName, job: SummaryJob): Promise<undefined> {
    const { room, count, demanded, signal } = job;
    const work = await claimWork(name, job);
    if (!work) return;
    if (options.extract) await extract(name, signal);

    const wanted = Math.min(options.maxTokens ?? CAP.usual, Math.max(CAP.least, room * CAP.share));
    const brief = conversationBrief(options.prompt);
    let [{ summary }, chunks] = [work, 0];
    try {
      const { chunkTokens, summarise } = createSummariser(model, { brief, wanted, count, signal });
      for await (const { text, through } of chunksOf(speechesAt(work.log, work.unread), chunkTokens)) {
        await work.guard.check();
        summary = await summarise(summary, text);
        if (!(await work.lease.renew(through && { entry: through, text: summary }))) return;
        if (++chunks >= MOST_CHUNKS && through && !demanded) break;
      }
      await work.lease.release();
    } catch (error) {
      // A store that has just been waited for in vain would be waited for again. The lease lapses by itself.
      if (gaveUp(error)) throw error;
      // Closing the engine, or a caller that leaves, is no fault of the model's.
      const isFault = error instanceof HoldallError && !closing.aborted && !signal?.aborted;
      await work.lease.release(isFault ? error.message : undefined);
      throw error;
    }
  }

  /** A forgotten fact must not come back through a summary. Nor must a passage, which may be removed after it is written. */
  async function* speechesAt(log: Log, links: Link[]): AsyncGenerator<{ link: Link; speeches: Speech[] }> {
    const withoutPassages = (text: string): string =>
      withResults(text, ({ kind }) => (kind === "fact" ? undefined : "[a passage]"));
    for (const page of batches(links))
      for (const { seq, role, pieces } of await readShown(log, page)) {
        const shown = pieces.map((piece) => ({ ...piece, text: withoutPassages(piece.text) }));
        yield { link: log.link(seq), speeches: speechesIn({ role, pieces: shown }) };
      }
  }

  return { blocking, update, waitFor, idle };
}
