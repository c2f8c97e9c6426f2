// Which entries must not be quoted, searched or shown to the engine's model, because they hold a forgotten fact.
import type { Piece } from "../../core/formats/index.ts";
import type { Db } from "../store/tables.ts";
import { FACT_ID } from "./fact.ts";

/** The hashes of the entries that stated a forgotten fact, and the ids of those facts. */
export type Forgotten = ReadonlySet<string>;

export async function readForgotten(db: Db, user: string): Promise<Forgotten> {
  const rows = await db
    .selectFrom("scopes")
    .innerJoin("forgotten", "forgotten.scope", "scopes.key")
    .select("forgotten.hash")
    .where("scopes.kind", "=", "user")
    .where("scopes.name", "=", user)
    .execute();
  return new Set(rows.map(({ hash }) => hash));
}

/** An entry's pieces are read once, and a session asks about them at every call. */
const cited = new WeakMap<readonly Piece[], string[]>();

export function factIdsIn(pieces: readonly Piece[]): string[] {
  const ids = cited.get(pieces) ?? pieces.flatMap(({ text }) => text.match(FACT_ID) ?? []);
  cited.set(pieces, ids);
  return ids;
}

/** A search result that was on its way during `forget` is logged too late to be listed, but it cites the fact's id. */
export function isForgotten(forgotten: Forgotten, hash: string, pieces: readonly Piece[]): boolean {
  return forgotten.size > 0 && (forgotten.has(hash) || factIdsIn(pieces).some((id) => forgotten.has(id)));
}
