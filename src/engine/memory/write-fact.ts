// Every function here takes a locked scope, so that merging and superseding are one transaction.
import { randomBytes } from "node:crypto";
import { takeSeqs } from "../passages/scopes.ts";
import { addPassages, deletePassages, FACT_KINDS, KIND, passageRows } from "../passages/write-passages.ts";
import { type Db, insertRows, scopeRows } from "../store/tables.ts";
import { type FactRecord, factColumns, keyHash, recordOf, type Statement, sameTextHash } from "./fact.ts";

export interface Stored extends FactRecord {
  seq: number;
}

/** Enough for `forget` to hide a repeated fact's sources, whose words it also looks for. */
const SOURCES_KEPT = 20;

/** Writes a fact's row, and gives it a passage if it is current. */
export async function saveFact(db: Db, scope: number, fact: FactRecord & { seq?: number }): Promise<FactRecord> {
  const { seq: known, ...given } = fact;
  const record = given.pinned ? { ...given, expiresAt: undefined } : given;
  const seq = known ?? (await takeSeqs(db, scope, 1));
  if (known === undefined) await insertRows(db, "facts", [{ scope, seq, ...factColumns(record) }]);
  else {
    await db.updateTable("facts").set(factColumns(record)).where("scope", "=", scope).where("seq", "=", seq).execute();
    await deletePassages(db, scope, "origin", [seq], FACT_KINDS);
  }
  if (record.supersededAt !== undefined) return record;
  const { id, text, key, kind, pinned, at, expiresAt } = record;
  const passage = {
    kind: pinned ? KIND.pinnedFact : KIND.fact,
    place: 0,
    at,
    expires: expiresAt,
    record: { id, text, source: kind, context: key },
  };
  await addPassages(db, scope, seq, passageRows([passage]));
  return record;
}

async function factsWith(db: Db, scope: number, column: "slot" | "text_hash", hash: string): Promise<Stored[]> {
  const rows = await scopeRows(db, "facts", scope).select(["seq", "record"]).where(column, "=", hash).execute();
  return rows.map((row) => ({ ...recordOf(row), seq: row.seq }));
}

function repeated(old: Stored, statement: Statement): Stored {
  const isLatest = statement.at >= old.at;
  return {
    ...old,
    // Case can matter, so it can be corrected, but not by a model's extraction.
    text: isLatest && !statement.statedIn ? statement.text : old.text,
    kind: statement.kind ?? old.kind,
    key: old.key ?? statement.key,
    pinned: statement.pinned ?? old.pinned,
    at: Math.max(old.at, statement.at),
    expiresAt: isLatest ? statement.expiresAt : old.expiresAt,
    source: old.source ?? statement.source,
    statedIn: [...new Set([...(old.statedIn ?? []), ...(statement.statedIn ?? [])])].slice(-SOURCES_KEPT),
  };
}

/** Merges a duplicate, supersedes the value that a key had, or adds a fact. A value older than the key's present one joins its history. */
export async function stateFact(db: Db, scope: number, statement: Statement): Promise<FactRecord> {
  const key = statement.key === undefined ? undefined : keyHash(statement.key);
  const twins = await factsWith(db, scope, "text_hash", sameTextHash(statement.text));
  const [holder] = key === undefined ? [] : await factsWith(db, scope, "slot", key);
  if (holder && twins.some(({ seq }) => seq === holder.seq) && statement.supersededAt === undefined)
    return saveFact(db, scope, repeated(holder, statement));

  const fresh: FactRecord = {
    ...statement,
    id: `fact-${randomBytes(5).toString("hex")}`,
    kind: statement.kind ?? holder?.kind ?? "fact",
    pinned: statement.pinned ?? (holder?.pinned === true && statement.expiresAt === undefined),
  };
  const supersededAt = statement.supersededAt ?? (holder && holder.at > statement.at ? holder.at : undefined);
  if (supersededAt !== undefined)
    return (
      twins.find((twin) => twin.supersededAt !== undefined && twin.at === statement.at) ??
      saveFact(db, scope, { ...fresh, supersededAt })
    );

  if (holder) await saveFact(db, scope, { ...holder, supersededAt: statement.at });
  const twin = twins.find((fact) => fact.supersededAt === undefined && (key === undefined || fact.key === undefined));
  return saveFact(db, scope, twin ? repeated(twin, statement) : fresh);
}
