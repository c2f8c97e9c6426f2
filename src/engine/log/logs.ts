import { LRUCache } from "lru-cache";
import { HoldallError } from "../../base/errors.ts";
import { cacheBytes } from "../cache-bytes.ts";
import { damaged } from "../store/codec.ts";
import { Guard, type GuardedWork } from "../store/guard.ts";
import { Queues, retrying } from "../store/patience.ts";
import type { Store } from "../store/store.ts";
import type { Db } from "../store/tables.ts";
import { Log, type SessionName } from "./log.ts";
import { leadsOf, sessionRow } from "./sessions.ts";

const MAX_BYTES = cacheBytes(64);
/** A few slow attempts, as during a server's restart, are no sign of a crowd. */
const LEAST_ATTEMPTS = 30;

/** The session changed after it was read. */
export class Moved extends HoldallError {
  constructor({ id }: SessionName) {
    super("CONFLICT", `Other writers kept changing the session ${JSON.stringify(id)}. Nothing was written; try again.`);
  }
}

const keyOf = ({ user, id }: SessionName): string => JSON.stringify([user, id]);

/** The sessions of one store. The cache only saves reading: the store is asked for news on every use. */
export class Logs {
  readonly store: Store;
  readonly #cache = new LRUCache<number, { log: Log }>({ maxSize: MAX_BYTES, sizeCalculation: ({ log }) => log.bytes });
  readonly #queues = new Queues();
  /** The end of the last deletion that is queued for each session. */
  readonly #deletions = new Map<string, Promise<unknown>>();

  constructor(store: Store) {
    this.store = store;
  }

  /** Begins now, so that it covers the time in the queue. Work that is asked for after a deletion begins after it. */
  guard(name: SessionName, options: Omit<GuardedWork, keyof SessionName> = {}): Promise<Guard> {
    const leads = leadsOf(name);
    const begin = (): Promise<Guard> =>
      Guard.begin(this.store, { ...name, leads: leads.map(({ id }) => id), ...options });
    const deletions = [name, ...leads].flatMap((each) => this.#deletions.get(keyOf(each)) ?? []);
    const guard = deletions.length > 0 ? Promise.all(deletions).then(begin) : begin();
    // It is awaited only when its work has its turn, and until then a failure would count as unhandled.
    guard.catch(() => {});
    return guard;
  }

  /** Runs `work` on the session as it stands, after this process's earlier work on it, and again if it moved meanwhile. */
  use<T>(name: SessionName, work: (log: Log) => Promise<T>, guard?: Guard): Promise<T> {
    return this.#queues.run(keyOf(name), (deadline) => {
      if (guard) guard.deadline = deadline;
      return this.#onCurrent(name, work, deadline);
    });
  }

  /** As `use`, for work that reads its inputs and then writes. It also runs again if a removal made them stale. */
  change<T>(name: SessionName, work: (log: Log, guard: Guard) => Promise<T>, begun = this.guard(name)): Promise<T> {
    return this.#guarded(name, begun, (guard) => this.#onCurrent(name, (log) => work(log, guard), guard.deadline));
  }

  /** Reads one moment of the store after this process's earlier work on the session, without reading its log. */
  read<T>(name: SessionName, work: (db: Db) => Promise<T>): Promise<T> {
    return this.#queues.run(keyOf(name), (deadline) => this.store.snapshot(work, { deadline }));
  }

  /** As `read`, for a write that does not depend on the log. */
  write<T>(name: SessionName, work: (db: Db) => Promise<T>): Promise<T> {
    return this.#guarded(name, this.guard(name), (guard) => guard.write(work));
  }

  /** Gives a session's deletion its turn. It reads no log, so a damaged session can be deleted too. */
  delete(name: SessionName, work: (deadline: number | undefined) => Promise<void>): Promise<void> {
    const key = keyOf(name);
    const result = this.#queues.run(key, work);
    const done = (): void => void (this.#deletions.get(key) === end && this.#deletions.delete(key));
    const end: Promise<void> = result.then(done, done);
    this.#deletions.set(key, end);
    return result;
  }

  /** Resolves when no work is queued. */
  idle(): Promise<void> {
    return this.#queues.idle();
  }

  #guarded<T>(name: SessionName, begun: Promise<Guard>, work: (guard: Guard) => Promise<T>): Promise<T> {
    return this.#queues.run(keyOf(name), async (deadline) => {
      const guard = await begun;
      guard.deadline = deadline;
      return guard.redoing(() => work(guard));
    });
  }

  #onCurrent<T>(name: SessionName, work: (log: Log) => Promise<T>, deadline: number | undefined): Promise<T> {
    const attempt = async (): Promise<T> => work(await this.store.read((db) => this.#current(db, name), { deadline }));
    return retrying(attempt, (error) => error instanceof Moved, { leastAttempts: LEAST_ATTEMPTS });
  }

  async #current(db: Db, name: SessionName): Promise<Log> {
    const row = await sessionRow(db, name);
    if (!row) return new Log(this.store, name);
    const cached = this.#cache.get(row.key)?.log;
    // A store that was restored from a backup has gone back in time.
    const isSame = cached?.row && cached.row.version <= row.version && cached.row.created_at === row.created_at;
    // A session that was merged into another user's has another name.
    const log = isSame && keyOf(cached.name) === keyOf(name) ? cached : new Log(this.store, name);
    // A child can also be opened by its whole id, and that name knows no lead.
    log.name = name;
    // Out of the cache meanwhile, so that a failure leaves nothing half read.
    this.#cache.delete(row.key);
    await log.refresh(db, row);
    // Entries are missing only if the session was deleted just now, or the store is damaged.
    if (log.head.length !== row.length)
      throw (await sessionRow(db, name))?.key === row.key ? damaged() : new Moved(name);
    this.#cache.set(row.key, { log });
    return log;
  }
}
