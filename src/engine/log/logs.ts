import type { UpdateObject } from "kysely";
import { LRUCache } from "lru-cache";
import { HoldallError } from "../../base/errors.ts";
import { damaged } from "../store/codec.ts";
import { retrying } from "../store/retry.ts";
import type { Store } from "../store/store.ts";
import { type Db, type SessionRow, sessionsOf, type Tables } from "../store/tables.ts";
import { Log, type SessionName } from "./log.ts";

const MAX_BYTES = 64 * 2 ** 20;
/** A few slow attempts, as during a server's restart, are no sign of a crowd. */
const LEAST_ATTEMPTS = 30;

/** The session changed after it was read. */
export class Moved extends HoldallError {
  constructor({ id }: SessionName) {
    super("CONFLICT", `Other writers kept changing the session ${JSON.stringify(id)}. Nothing was written; try again.`);
  }
}

export function sessionRow(db: Db, { user, id }: SessionName): Promise<SessionRow | undefined> {
  return sessionsOf(db, user).where("id", "=", id).executeTakeFirst();
}

/** Changes a session's row only if it still has the `expected` values, and says whether it had. */
export async function updateSessionIf(
  db: Db,
  expected: Partial<SessionRow> & { key: number },
  values: UpdateObject<Tables, "sessions">,
): Promise<boolean> {
  const query = db.updateTable("sessions").set(values);
  return (await query.where((row) => row.and(expected)).executeTakeFirst()).numUpdatedRows > 0;
}

/** The sessions of one store. The cache only saves reading: the store is asked for news on every use. */
export class Logs {
  readonly store: Store;
  readonly #cache = new LRUCache<number, { log: Log }>({ maxSize: MAX_BYTES, sizeCalculation: ({ log }) => log.bytes });
  readonly #queues = new Map<string, Promise<unknown>>();

  constructor(store: Store) {
    this.store = store;
  }

  /** Runs `work` on the session as it stands, after this process's earlier work on it, and again if it moved meanwhile. */
  use<T>(name: SessionName, work: (log: Log) => Promise<T>): Promise<T> {
    const queue = JSON.stringify([name.user, name.id]);
    const attempt = async (): Promise<T> => work(await this.store.read((db) => this.#current(db, name)));
    const result = (this.#queues.get(queue) ?? Promise.resolve()).then(() =>
      retrying(attempt, (error) => error instanceof Moved, LEAST_ATTEMPTS),
    );
    const done = (): void => void (this.#queues.get(queue) === settled && this.#queues.delete(queue));
    const settled: Promise<void> = result.then(done, done);
    this.#queues.set(queue, settled);
    return result;
  }

  /** Resolves when no work is queued. */
  async idle(): Promise<void> {
    while (this.#queues.size > 0) await Promise.all(this.#queues.values());
  }

  async #current(db: Db, name: SessionName): Promise<Log> {
    const row = await sessionRow(db, name);
    if (!row) return new Log(name);
    const cached = this.#cache.get(row.key)?.log;
    // A store that was restored from a backup has gone back in time.
    const isSame = cached?.row && cached.row.version <= row.version && cached.row.created_at === row.created_at;
    const log = isSame ? cached : new Log(name);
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
