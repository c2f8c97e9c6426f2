// Every function here takes a locked scope, so that merging and superseding are one transaction.
import { takeSeqs } from "../passages/scopes.ts";
import { addPassages, deletePassages, FACT_KINDS, KIND, passageRows } from "../passages/write-passages.ts";
import { type Db, insertMissing, insertRows, scopeRows } from "../store/tables.ts";
import { type FactRecord, factColumns, keyHash, newFactId, recordOf, type Statement, sameTextHash } from "./fact.ts";

export interface Stored extends FactRecord {
  seq: number;
}

/** Writes a fact's row, and gives it a passage if it is current. */
export async function saveFact(db: Db, scope: number, fact: FactRecord & { seq?: number }): Promise<Stored> {
  const { seq: known, ...given } = fact;
  const record = given.pinned ? { ...given, expiresAt: undefined } : given;
  const seq = known ?? (await takeSeqs(db, scope, 1));
  if (known === undefined) await insertRows(db, "facts", [{ scope, seq, ...factColumns(record) }]);
  else {
    await db.updateTable("facts").set(factColumns(record)).where("scope", "=", scope).where("seq", "=", seq).execute();
    await deletePassages(db, scope, "origin", [seq], FACT_KINDS);
  }
  if (record.supersededAt !== undefined) return { ...record, seq };
  const { id, text, key, kind, pinned, at, expiresAt } = record;
  const passage = {
    kind: pinned ? KIND.pinnedFact : KIND.fact,
    place: 0,
    at,
    expires: expiresAt,
    record: { id, text, source: kind, context: key },
  };
  await addPassages(db, scope, seq, passageRows([passage]));
  return { ...record, seq };
}

type Facts = ReturnType<typeof scopeRows<"facts">>;

async function firstOf(facts: Facts): Promise<Stored | undefined> {
  const row = await facts.select(["seq", "record"]).limit(1).executeTakeFirst();
  return row && { ...recordOf(row), seq: row.seq };
}

export const factInSlot = (db: Db, scope: number, slot: string | null): Promise<Stored | undefined> =>
  firstOf(scopeRows(db, "facts", scope).where("slot", "=", slot));

export function supersede(db: Db, scope: number, old: FactRecord, successor: FactRecord): Promise<Stored> {
  const supersededBy = [...new Set([...(old.supersededBy ?? []), successor.id])];
  return saveFact(db, scope, { ...old, supersededAt: successor.at, supersededBy });
}

function repeated(old: Stored, statement: Statement): Stored {
  const isLatest = statement.at >= old.at;
  return {
    ...old,
    // Case can matter, so it can be corrected, but not by a model's extraction.
    text: isLatest && !statement.extractedFrom ? statement.text : old.text,
    kind: statement.kind ?? old.kind,
    key: old.key ?? statement.key,
    pinned: statement.pinned ?? old.pinned,
    at: Math.max(old.at, statement.at),
    expiresAt: isLatest ? statement.expiresAt : old.expiresAt,
    source: old.source ?? statement.source,
    // A fact that the application has stated itself no longer depends on any branch.
    ...(!statement.extractedFrom && { onlyExtracted: undefined, supersededBy: undefined }),
  };
}

async function placeFact(db: Db, scope: number, statement: Statement): Promise<Stored> {
  const { extractedFrom, ...fields } = statement;
  const key = statement.key === undefined ? undefined : keyHash(statement.key);
  const text = sameTextHash(statement.text);
  const facts = scopeRows(db, "facts", scope);
  const twins = facts.where("text_hash", "=", text);
  const holder = key === undefined ? undefined : await factInSlot(db, scope, key);
  if (holder && sameTextHash(holder.text) === text && statement.supersededAt === undefined)
    return saveFact(db, scope, repeated(holder, statement));

  const fresh: FactRecord = {
    ...fields,
    id: newFactId(),
    kind: statement.kind ?? holder?.kind ?? "fact",
    pinned: statement.pinned ?? (holder?.pinned === true && statement.expiresAt === undefined),
    onlyExtracted: extractedFrom ? true : undefined,
  };
  const supersededAt = statement.supersededAt ?? (holder && holder.at > statement.at ? holder.at : undefined);
  if (supersededAt !== undefined) {
    const ofKey = key === undefined ? twins.where("key_hash", "is", null) : twins.where("key_hash", "=", key);
    const known = await firstOf(ofKey.where("at", "=", statement.at).where("slot", "is", null));
    if (known) return known;
    const successor = statement.supersededAt === undefined ? holder : undefined;
    return successor ? supersede(db, scope, fresh, successor) : saveFact(db, scope, { ...fresh, supersededAt });
  }

  // A statement with a key merges only with a fact that has none. One without merges with any.
  const twin = await firstOf(key === undefined ? twins.where("slot", "is not", null) : facts.where("slot", "=", text));
  const fact = twin ? repeated(twin, statement) : fresh;
  if (holder) await supersede(db, scope, holder, { ...fact, at: statement.at });
  return saveFact(db, scope, fact);
}

/** Merges a duplicate, supersedes the value that a key had, or adds a fact. A value older than the key's present one joins its history. */
export async function stateFact(db: Db, scope: number, statement: Statement): Promise<Stored> {
  const fact = await placeFact(db, scope, statement);
  const hash = statement.extractedFrom;
  if (hash) await insertMissing(db, "sources", [{ scope, fact: fact.seq, hash }]);
  return fact;
}

/** It may have been pinned or superseded while a model was asked about it. */
async function changeableFact(db: Db, scope: number, seq: number): Promise<Stored | undefined> {
  const fact = await firstOf(scopeRows(db, "facts", scope).where("seq", "=", seq).where("slot", "is not", null));
  return fact?.pinned ? undefined : fact;
}

/** As `stateFact`, for a statement that is a new value of the fact `seq`, even if that has no key. The later of the two holds. */
export async function replaceFact(db: Db, scope: number, seq: number, statement: Statement): Promise<Stored> {
  const fact = await stateFact(db, scope, statement);
  const old = await changeableFact(db, scope, seq);
  if (!old || old.id === fact.id || fact.pinned || fact.supersededAt !== undefined) return fact;
  if (old.at > fact.at) return supersede(db, scope, fact, old);
  await supersede(db, scope, old, fact);
  return fact;
}

/** Ends a fact that a message says is over, unless it has been stated again since. */
export async function retractFact(
  db: Db,
  scope: number,
  seq: number,
  { at, extractedFrom: hash }: { at: number; extractedFrom: string },
): Promise<void> {
  const fact = await changeableFact(db, scope, seq);
  if (!fact || fact.at > at) return;
  await saveFact(db, scope, { ...fact, supersededAt: at });
  await insertMissing(db, "sources", [{ scope, fact: seq, hash, retracts: 1 }]);
}
