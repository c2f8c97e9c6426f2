import { HoldallError } from "../error.ts";
import type { Driver } from "./driver.ts";
import { migrate } from "./migrations.ts";
import { retrying } from "./retry.ts";
import { openSqlite } from "./sqlite.ts";
import type { Db } from "./tables.ts";

/** A database whose failures are coded. Work may run more than once, so it has no other effects, and never waits for a model. */
export class Store {
  readonly driver: Driver;
  #closed = false;

  private constructor(driver: Driver) {
    this.driver = driver;
  }

  static async open(location: string): Promise<Store> {
    const store = new Store(await openSqlite(location));
    try {
      await store.#run(() => migrate(store.driver));
      return store;
    } catch (error) {
      await store.close();
      throw error;
    }
  }

  read<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return this.#run(() => work(this.driver.db));
  }

  /** All of the work is durable when this resolves, and none of it is done when it throws before the commit. */
  write<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return this.#run(() => this.driver.transaction(work));
  }

  /** As `write`, for work that deletes what a user asked to be rid of. */
  async purge<T>(work: (db: Db) => Promise<T>): Promise<T> {
    const result = await this.write(work);
    await this.#run(() => this.driver.scrub());
    return result;
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    await this.driver.db.destroy();
  }

  async #run<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await retrying(() => {
        if (this.#closed) throw new HoldallError("CLOSED", "The engine is closed. Open a new one.");
        return work();
      }, this.driver.isContention);
    } catch (error) {
      throw error instanceof HoldallError ? error : (this.driver.explain(error) ?? error);
    }
  }
}
