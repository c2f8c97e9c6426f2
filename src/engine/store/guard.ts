// The one check between a removal and the work that was under way when it happened. README.md has the reasons.

import { HoldallError } from "../../base/errors.ts";
import { maskOf } from "./codec.ts";
import type { Store } from "./store.ts";
import { type Db, insertRows, type RowOf } from "./tables.ts";

/** The stored values of `removals.subject`, besides those of `sessionSubject`. */
export const REMOVED = { everything: "everything", facts: "facts", idleSessions: "idle sessions" } as const;

/** No call is under way for this long, so the record of a session's deletion has served by then. */
const SESSION_RECORD_MS = 7 * 86_400_000;

export const sessionSubject = (id: string): string => `session ${maskOf(id)}`;

const removalsOf = (db: Db, user: string) =>
  db.selectFrom("removals").select(["subject", "serial"]).where("owner", "=", maskOf(user)).orderBy("serial", "desc");

/** Its serial number, or 0 if there has been none. */
export async function latestRemoval(db: Db, user: string): Promise<number> {
  return (await removalsOf(db, user).limit(1).executeTakeFirst())?.serial ?? 0;
}

/** The latest first. */
export function removalsSince(
  db: Db,
  user: string,
  serial: number,
): Promise<Omit<RowOf<"removals">, "owner" | "at">[]> {
  return removalsOf(db, user).where("serial", ">", serial).execute();
}

/** Tells the work under way what is gone. Call it inside `removeFrom`. */
export async function recordRemoval(db: Db, user: string, subject: string): Promise<void> {
  const owner = maskOf(user);
  const values = { serial: (await latestRemoval(db, user)) + 1, at: Date.now() };
  const own = db.deleteFrom("removals").where("owner", "=", owner);
  const outdated = own.where("subject", "like", "session %").where("at", "<", values.at - SESSION_RECORD_MS);
  await (subject === REMOVED.everything ? own : outdated).execute();
  await insertRows(db, "removals", [{ owner, subject, ...values }], ["owner", "subject"]);
}

/** A purge that has the user to itself: a guarded write commits wholly before it, or is checked after it. */
export function removeFrom<T>(store: Store, user: string, work: (db: Db) => Promise<T>, deadline?: number): Promise<T> {
  const alone = async (db: Db): Promise<T> => {
    await store.driver.lockUser(db, user, "exclusive");
    return work(db);
  };
  return store.purge(alone, { deadline });
}

/** Some work pays for a model call at each attempt. */
const MOST_ATTEMPTS = 8;

/** The user or the session that the work is for is gone. Doing the work again would bring it back. */
class Erased extends HoldallError {
  constructor(what: string) {
    super("CONFLICT", `${what} while this call was under way, so the call stored nothing more.`);
  }
}

/** Something that the work may have read is gone. The work can be done again from what is left. */
class Stale extends HoldallError {
  readonly serial: number;

  constructor(serial: number) {
    super("CONFLICT", "The user's facts or sessions kept being removed during this call. Try again.");
    this.serial = serial;
  }
}

export const isRemoval = (error: unknown): boolean => error instanceof Erased || error instanceof Stale;

export interface GuardedWork {
  user: string;
  /** The session that the work is for, if it is for one. */
  id?: string | undefined;
  /** The sessions that it goes with when they are deleted. */
  leads?: readonly string[] | undefined;
  /** The work reads any of the user's sessions, so deleting any of them makes it stale. */
  spansSessions?: boolean | undefined;
  /** Once it has aborted, no write begins. */
  signal?: AbortSignal | undefined;
}

/** Work begins a guard before it reads its inputs, and writes a user's data only through it. */
export class Guard {
  /** When writes stop waiting for the store, if the work has already spent some of that time in a queue. */
  deadline: number | undefined;
  /** A removal came while the work was under way, so what the caller gave it may be a copy of what was removed. */
  wasOvertaken = false;
  readonly store: Store;
  readonly #work: GuardedWork;
  /** The user's latest removal before the inputs were read. */
  #seen: number;

  private constructor(store: Store, work: GuardedWork, seen: number) {
    this.store = store;
    this.#work = work;
    this.#seen = seen;
  }

  static async begin(store: Store, work: GuardedWork): Promise<Guard> {
    return new Guard(store, work, await store.read((db) => latestRemoval(db, work.user)));
  }

  /** False for a user who has never had anything removed. */
  get followsRemoval(): boolean {
    return this.#seen > 0;
  }

  /** As the store's `write`, but it throws `Erased` or `Stale` if a removal has overtaken the work. */
  write<T>(work: (db: Db) => Promise<T>): Promise<T> {
    const guarded = async (db: Db): Promise<T> => {
      await this.enter(db);
      return work(db);
    };
    return this.store.write(guarded, { deadline: this.deadline, signal: this.#work.signal });
  }

  /** Puts a transaction under this guard. One that concerns two owners is under both of theirs. */
  async enter(db: Db): Promise<void> {
    await this.store.driver.lockUser(db, this.#work.user, "shared");
    await this.checkIn(db);
  }

  /** The same check without a write, before inputs are sent to a model. */
  check(): Promise<void> {
    return this.store.read((db) => this.checkIn(db));
  }

  /** The same check inside `removeFrom`, for a removal that also adds. */
  async checkIn(db: Db): Promise<void> {
    const { user, id, leads = [], spansSessions } = this.#work;
    const removals = await removalsSince(db, user, this.#seen);
    const [latest] = removals;
    if (!latest) return;
    const subjects = new Set(removals.map(({ subject }) => subject));
    if (subjects.has(REMOVED.everything)) throw new Erased("The user was erased");
    if (id !== undefined && [id, ...leads].some((each) => subjects.has(sessionSubject(each))))
      throw new Erased("The session was deleted");
    if (spansSessions || subjects.has(REMOVED.facts)) throw new Stale(latest.serial);
  }

  /** Runs `work`, which must read all its inputs itself, and runs it again if they went stale. */
  async redoing<T>(work: () => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof Stale) || attempt >= MOST_ATTEMPTS) throw error;
        this.#seen = error.serial;
        this.wasOvertaken = true;
      }
    }
  }
}

/** Guards work that has nothing left to do once its user or session is gone, and does it again if it went stale. */
export async function untilErased(
  store: Store,
  work: GuardedWork,
  run: (guard: Guard) => Promise<void>,
): Promise<void> {
  const guard = await Guard.begin(store, work);
  await guard
    .redoing(() => run(guard))
    .catch((error: unknown) => {
      if (!(error instanceof Erased)) throw error;
    });
}
