// The facts of a locked scope, changed in memory and then written together. An import of thousands takes few statements.

import type { LockedScope } from "../passages/scopes.ts";
import { deletePassages, FACT_KINDS, KIND, type NewPassage, passageRows } from "../passages/write-passages.ts";
import { type RowOf, whereIn } from "../store/tables.ts";
import { createBreather } from "../waiting.ts";
import {
  type FactRecord,
  factColumns,
  factIn,
  keyHash,
  newFactId,
  type Statement,
  type Stored,
  statementHash,
} from "./fact.ts";
import type { Finding } from "./findings.ts";

type Row = Omit<RowOf<"facts">, "scope">;

function passageOf({ seq, id, text, key, kind, pinned, at, expiresAt, author, source }: Stored): NewPassage {
  const record = { id, text, source: typeof source === "string" ? source : kind, context: key, author };
  return { kind: pinned ? KIND.pinnedFact : KIND.fact, origin: seq, place: 0, at, expires: expiresAt, record };
}

export class FactSet {
  readonly #stored: ReadonlyMap<number, Row>;
  readonly #rows = new Map<number, Row>();
  readonly #bySlot = new Map<string | null, number>();
  readonly #byText = new Map<string, Set<number>>();
  readonly #sources: { fact: number; hash: string; retracts: number }[] = [];
  readonly #firstSeq: number;
  #nextSeq: number;

  private constructor(rows: readonly Row[], firstSeq: number) {
    this.#stored = new Map(rows.map((row) => [row.seq, row]));
    this.#firstSeq = firstSeq;
    this.#nextSeq = firstSeq;
    for (const row of rows) this.#put(row);
  }

  /** Runs `work` on all of the scope's facts or, for one statement, on those that it could repeat or supersede. */
  static async change<T>(scope: LockedScope, work: (facts: FactSet) => T | Promise<T>, only?: Statement): Promise<T> {
    const all = scope.select("facts").selectAll();
    const { slot = null, text_hash = "" } = only ? factColumns({ id: "", kind: "fact", pinned: false, ...only }) : {};
    const queries = only ? [all.where("slot", "=", slot), all.where("text_hash", "=", text_hash)] : [all];
    const breathe = createBreather();
    const rows: Row[][] = [];
    for (const query of queries) rows.push(await query.execute());
    await breathe();
    const facts = new FactSet(rows.flat(), await scope.takeSeqs(0));
    await breathe();
    const result = await work(facts);
    await facts.#write(scope);
    return result;
  }

  all(): Stored[] {
    return [...this.#rows.values()].map(factIn);
  }

  bySeq(seq: number | undefined): Stored | undefined {
    const row = this.#rows.get(seq ?? 0);
    return row && factIn(row);
  }

  /** The current fact with this fingerprint of a key or, if it has none, of its text. */
  inSlot(slot: string | null): Stored | undefined {
    return this.bySeq(this.#bySlot.get(slot));
  }

  /** The first fact with this fingerprint of a text whose row passes the test. */
  withText(hash: string, test: (row: Row) => boolean): Stored | undefined {
    return this.bySeq([...(this.#byText.get(hash) ?? [])].find((seq) => test(this.#rows.get(seq) as Row)));
  }

  save({ seq = this.#nextSeq++, ...given }: FactRecord & { seq?: number }): Stored {
    const record = given.pinned ? { ...given, expiresAt: undefined } : given;
    this.#put({ seq, ...factColumns(record) });
    return { ...record, seq };
  }

  /** Notes the entry that a fact was extracted from, or that retracts it. */
  addSource({ seq }: Stored, hash: string, retracts = false): void {
    this.#sources.push({ fact: seq, hash, retracts: Number(retracts) });
  }

  #put(row: Row): void {
    const old = this.#rows.get(row.seq);
    if (old && this.#bySlot.get(old.slot) === row.seq) this.#bySlot.delete(old.slot);
    this.#rows.set(row.seq, row);
    if (row.slot !== null) this.#bySlot.set(row.slot, row.seq);
    this.#byText.set(row.text_hash, (this.#byText.get(row.text_hash) ?? new Set<number>()).add(row.seq));
  }

  async #write(scope: LockedScope): Promise<void> {
    const changed = [...this.#rows.values()].filter(({ seq, record }) => this.#stored.get(seq)?.record !== record);
    const replaced = changed.filter(({ seq }) => this.#stored.has(seq)).map(({ seq }) => seq);
    if (this.#nextSeq > this.#firstSeq) await scope.takeSeqs(this.#nextSeq - this.#firstSeq);
    // Slots are unique, and one may pass from any of these facts to any other.
    await whereIn(scope.db.updateTable("facts").set({ slot: null }).where("scope", "=", scope.key), "seq", replaced);
    await scope.insert("facts", changed, ["scope", "seq"]);
    await scope.insert("sources", this.#sources, "skip");
    await deletePassages(scope, "origin", replaced, FACT_KINDS);
    const current = changed.filter(({ slot }) => slot !== null).map((row) => passageOf(factIn(row)));
    await scope.append("passages", await passageRows(current));
  }
}

// The rules by which a statement merges with a fact, supersedes one or ends one.

export function supersede(facts: FactSet, old: FactRecord, successor: FactRecord): Stored {
  const supersededBy = [...new Set([...(old.supersededBy ?? []), successor.id])];
  return facts.save({ ...old, supersededAt: successor.at, supersededBy });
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
    source: typeof statement.source === "string" ? statement.source : (old.source ?? statement.source),
    // A fact that the application has stated itself no longer depends on any branch.
    ...(!statement.extractedFrom && { onlyExtracted: undefined, supersededBy: undefined }),
  };
}

/** Merges a duplicate, supersedes the value that a key had, or adds a fact. A value older than the key's present one joins its history. */
export function stateFact(facts: FactSet, statement: Statement): Stored {
  const { extractedFrom, ...fields } = statement;
  const key = statement.key === undefined ? undefined : keyHash(statement.key);
  const text = statementHash(statement);
  const holder = key === undefined ? undefined : facts.inSlot(key);
  if (holder && statementHash(holder) === text && statement.supersededAt === undefined)
    return facts.save(repeated(holder, statement));

  const fresh: FactRecord = {
    ...fields,
    id: newFactId(),
    kind: statement.kind ?? holder?.kind ?? "fact",
    pinned: statement.pinned ?? (holder?.pinned === true && statement.expiresAt === undefined),
    onlyExtracted: extractedFrom ? true : undefined,
  };
  const supersededAt = statement.supersededAt ?? (holder && holder.at > statement.at ? holder.at : undefined);
  if (supersededAt !== undefined) {
    const known = facts.withText(
      text,
      ({ key_hash, at, slot }) => key_hash === (key ?? null) && at === statement.at && slot === null,
    );
    if (known) return known;
    const successor = statement.supersededAt === undefined ? holder : undefined;
    return successor ? supersede(facts, fresh, successor) : facts.save({ ...fresh, supersededAt });
  }

  // A statement with a key merges only with a fact that has none. One without merges with any.
  const twin = key === undefined ? facts.withText(text, ({ slot }) => slot !== null) : facts.inSlot(text);
  const fact = twin ? repeated(twin, statement) : fresh;
  if (holder) supersede(facts, holder, { ...fact, at: statement.at });
  return facts.save(fact);
}

const isChangeable = ({ pinned, supersededAt }: Stored): boolean => !pinned && supersededAt === undefined;

/** As `stateFact`, for what a model found. It returns the fact that was stated, and nothing for a retraction. */
export function applyFinding(facts: FactSet, { statement, ends, retracts }: Finding): Stored | undefined {
  const fact = retracts ? undefined : stateFact(facts, statement);
  if (fact) facts.addSource(fact, statement.extractedFrom);
  const old = facts.bySeq(ends?.seq);
  // It may have been pinned or superseded while the model was asked about it.
  if (!old || !isChangeable(old)) return fact;
  if (!fact) {
    // A fact that has been stated again since the message is not over.
    if (old.at > statement.at) return undefined;
    facts.save({ ...old, supersededAt: statement.at });
    facts.addSource(old, statement.extractedFrom, true);
  } else if (old.id !== fact.id && isChangeable(fact)) {
    // Of two values the later holds, even if they have no key.
    if (old.at > fact.at) return supersede(facts, fact, old);
    supersede(facts, old, fact);
  }
  return fact;
}
