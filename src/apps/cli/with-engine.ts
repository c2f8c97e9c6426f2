import { existsSync } from "node:fs";
import type { Command } from "commander";
import untildify from "untildify";
import { HoldallError } from "../../base/errors.ts";
import type { Engine, EngineOptions } from "../../engine/index.ts";
import { looksLikeAddress } from "../../engine/store/location.ts";
import type { Store } from "../../engine/store/store.ts";
import { progress, remark } from "./terminal.ts";

export interface StoreFlags {
  store?: string;
  user: string;
  json?: boolean;
}

export function withStoreFlag(command: Command): Command {
  return command.option(
    "--store <location>",
    "a file or a postgres:// URL (default: HOLDALL_STORE, or ~/.holdall/holdall.db)",
  );
}

export function withStoreFlags(command: Command): Command {
  return withStoreFlag(command).option("--user <name>", "whose data to use", "default");
}

/** A subcommand that works on a store and can answer in JSON. */
export function storeCommand(parent: Command, usage: string, description: string): Command {
  return withStoreFlags(parent.command(usage).description(description)).option("--json", "print JSON");
}

/** The engine is loaded only here, so that commands without a store start quickly. */
export async function withEngine<T>(options: EngineOptions, work: (engine: Engine) => Promise<T>): Promise<T> {
  const { openEngine } = await import("../../engine/index.ts");
  const engine = await openEngine({
    onWarning: ({ code, message }) => remark(`warning ${code}: ${message}`),
    onProgress: progress,
    ...options,
  });
  try {
    return await work(engine);
  } finally {
    await engine.close();
  }
}

/** Opens the store alone, which is quicker: the engine also loads the tokenizer's vocabulary. */
export async function withStore<T>(
  location: string,
  mode: "existing" | "create",
  work: (store: Store) => Promise<T>,
): Promise<T> {
  const store = await (await import("../../engine/store/store.ts")).Store.open(location, mode);
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

/** For commands that add nothing: a mistyped path must not look like an empty store. */
export function existingStore({ store }: Pick<StoreFlags, "store">): EngineOptions {
  if (store === undefined || store === ":memory:" || looksLikeAddress(store) || existsSync(untildify(store)))
    return { store };
  throw new HoldallError("NOT_FOUND", `There is no store at ${store}.`);
}
