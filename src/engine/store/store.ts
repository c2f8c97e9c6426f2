import { existsSync } from "node:fs";
import untildify from "untildify";
import { HoldallError } from "../../base/errors.ts";
import type { Driver } from "./driver.ts";
import { looksLikeAddress } from "./location.ts";
import { migrate } from "./migrations.ts";
import { retrying } from "./retry.ts";
import { openSqlite } from "./sqlite.ts";
import type { Db } from "./tables.ts";

const noStoreAt = (name: string): HoldallError => new HoldallError("NOT_FOUND", `There is no store at ${name}.`);

async function openDriver(location: string, mode: "existing" | "create"): Promise<Driver> {
  if (/^postgres(ql)?:\/\//i.test(location)) return (await import("./postgres.ts")).openPostgres(location);
  if (looksLikeAddress(location))
    throw new HoldallError(
      "INVALID_OPTIONS",
      'store must be a path, ":memory:" or a URL that starts with postgres://.',
    );
  // Code and MCP settings have no shell to expand it, and a folder named ~ is dangerous to remove.
  const path = untildify(location);
  if (mode === "existing" && !existsSync(path)) throw noStoreAt(path);
  return openSqlite(path);
}

/** A database whose failures are coded. Work may run more than once, so it has no other effects, and never waits for a model. */
export class Store {
  readonly driver: Driver;
  #closed = false;

  private constructor(driver: Driver) {
    this.driver = driver;
  }

  /** A store must be `existing` for work that would take a mistyped location for an empty one. */
  static async open(location: string, mode: "existing" | "create" = "create"): Promise<Store> {
    const store = new Store(await openDriver(location, mode));
    try {
      if (mode === "existing" && (await store.read(store.driver.tables)).length === 0)
        throw noStoreAt(store.driver.name);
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

  snapshot<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return this.#run(() => this.driver.snapshot(work));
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
      }, this.driver.mayRetry);
    } catch (error) {
      throw error instanceof HoldallError ? error : (this.driver.explain(error) ?? error);
    }
  }
}
