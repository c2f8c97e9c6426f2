// Finds the entries of a user's sessions that hold some facts: messages, tool calls and results, and the replies to them.
import { type Reading, readPieces, wireOf } from "../../core/formats/index.ts";
import { storedEntry } from "../store/codec.ts";
import { batches, type Db, type SessionRow, scopeRows, sessionRows, sessionsOf } from "../store/tables.ts";
import { factIdsIn } from "./forgotten.ts";
import { statingTest } from "./stating.ts";
import type { Stored } from "./write-fact.ts";

const PAGE = 200;

/** Runs a query, in or outside a transaction. */
type Read = <T>(work: (db: Db) => Promise<T>) => Promise<T>;

interface Searched {
  /** The last entry that was read. */
  through: number;
  /** The entries that hold a fact or lead on from one, and that the model has not yet answered in words. */
  unanswered: Set<number>;
}

const signatureOf = (facts: readonly Stored[]): string =>
  JSON.stringify(facts.map(({ id, text }) => [id, text]).sort());

/** The hashes of the entries that the facts were extracted from. */
export async function extractedFrom(db: Db, scope: number, facts: readonly Stored[]): Promise<string[]> {
  const hashes: string[][] = [];
  for (const seqs of batches(facts.map(({ seq }) => seq))) {
    const rows = await scopeRows(db, "sources", scope).select("hash").where("fact", "in", seqs).execute();
    hashes.push(rows.map(({ hash }) => hash));
  }
  return hashes.flat();
}

/** It can be carried on, so that the long part is done before a transaction and only the newest entries inside it. */
export class SourceSearch {
  /** The hashes of the entries found so far. */
  readonly hashes: Set<string>;
  readonly states: (text: string) => boolean;
  readonly #extractedFrom: ReadonlySet<string>;
  readonly #signature: string;
  readonly #ids: ReadonlySet<string>;
  readonly #sessions = new Map<number, Searched>();

  constructor(facts: readonly Stored[], extractedFrom: readonly string[]) {
    this.hashes = new Set(extractedFrom);
    this.states = statingTest(facts);
    this.#extractedFrom = new Set(extractedFrom);
    this.#signature = signatureOf(facts);
    this.#ids = new Set(facts.map(({ id }) => id));
  }

  isFor(facts: readonly Stored[], extractedFrom: readonly string[]): boolean {
    return signatureOf(facts) === this.#signature && extractedFrom.every((hash) => this.#extractedFrom.has(hash));
  }

  /** Reads the entries that were logged since the last time. */
  async catchUp(read: Read, user: string): Promise<void> {
    for (const session of await read((db) => sessionsOf(db, user).execute())) await this.#search(read, session);
  }

  async #search(read: Read, { key, format, last_entry }: SessionRow): Promise<void> {
    const searched = this.#sessions.get(key) ?? { through: 0, unanswered: new Set() };
    this.#sessions.set(key, searched);
    while (searched.through < last_entry) {
      const rows = await read((db) =>
        sessionRows(db, "entries", key)
          .selectAll()
          .where("seq", ">", searched.through)
          .orderBy("seq")
          .limit(PAGE)
          .execute(),
      );
      for (const { seq, parent, hash, ...stored } of rows) {
        const reading = readPieces(wireOf(format), storedEntry(stored));
        const isSource = this.#extractedFrom.has(hash) || this.#holdsFact(reading);
        const follows = searched.unanswered.has(parent) && reading.role !== "user";
        const speaks = reading.role === "model" && reading.pieces.some(({ kind, text }) => kind === "text" && text);
        // A reply often repeats the fact in other words.
        if (isSource || (follows && speaks)) this.hashes.add(hash);
        if ((isSource || follows) && !speaks) searched.unanswered.add(seq);
      }
      searched.through = rows.at(-1)?.seq ?? last_entry;
    }
  }

  #holdsFact({ role, pieces }: Reading): boolean {
    if (role === "system") return false;
    if (factIdsIn(pieces).some((id) => this.#ids.has(id))) return true;
    return this.states(pieces.flatMap(({ kind, text }) => (kind === "reasoning" ? [] : text)).join("\n"));
  }
}
