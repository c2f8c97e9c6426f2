// Works out which facts are current, once the messages behind some of them have been edited away or have come back.
import type { Selectable } from "kysely";
import { type Db, type SourcesTable, scopeRows } from "../store/tables.ts";
import { factColumns } from "./fact.ts";
import { readForgotten } from "./forgotten.ts";
import { readFacts } from "./read-facts.ts";
import { factInSlot, type Stored, saveFact, supersede } from "./write-fact.ts";

type Source = Selectable<SourcesTable>;

class Standing {
  readonly #facts: ReadonlyMap<string, Stored>;
  readonly #sources = new Map<number, Source[]>();

  constructor(facts: readonly Stored[], sources: readonly Source[]) {
    this.#facts = new Map(facts.map((fact) => [fact.id, fact]));
    for (const { seq } of facts) this.#sources.set(seq, []);
    for (const source of sources) this.#sources.get(source.fact)?.push(source);
  }

  sourcesOf({ seq }: Stored): Source[] {
    return this.#sources.get(seq) ?? [];
  }

  isWithdrawn(fact: Stored): boolean {
    return fact.onlyExtracted === true && !this.sourcesOf(fact).some(({ kept, retracts }) => kept && !retracts);
  }

  /** Whether a kept message retracted it, or a later value stands. One that was withdrawn passes the question on to its own successors. */
  isOvertaken(fact: Stored): boolean {
    // The loop also visits what it adds.
    const chain = new Set([fact]);
    for (const link of chain) {
      if (this.sourcesOf(link).some(({ kept, retracts }) => kept && retracts)) return true;
      for (const id of link.supersededBy ?? []) {
        const successor = this.#facts.get(id);
        // Forgetting a value does not make the one before it true again.
        if (!successor || !this.isWithdrawn(successor)) return true;
        chain.add(successor);
      }
    }
    return false;
  }

  /** False for a fact that a person edited, or that was imported as history. */
  mayReturn(fact: Stored): boolean {
    const wasEndedHere =
      fact.withdrawn || fact.supersededBy?.length || this.sourcesOf(fact).some(({ retracts }) => retracts);
    return Boolean(wasEndedHere) && !fact.editedTo;
  }
}

/** Its key may have had another value since, from another conversation. Then the later of the two holds. */
async function reinstate(db: Db, scope: number, ended: Stored): Promise<void> {
  const fact = { ...ended, supersededAt: undefined, withdrawn: undefined };
  const holder = await factInSlot(db, scope, factColumns(fact).slot);
  if (holder && (holder.pinned || holder.at >= fact.at)) return void (await supersede(db, scope, fact, holder));
  if (holder) await supersede(db, scope, holder, fact);
  await saveFact(db, scope, fact);
}

/** Takes a locked scope. */
export async function settleFacts(db: Db, scope: number, user: string): Promise<void> {
  const facts = await readFacts(db, user, { history: true });
  const standing = new Standing(facts, await scopeRows(db, "sources", scope).selectAll().execute());
  const forgotten = await readForgotten(db, user);
  const holds = (fact: Stored): boolean => !standing.isWithdrawn(fact) && !standing.isOvertaken(fact);

  for (const fact of facts) {
    if (fact.supersededAt !== undefined || fact.pinned || holds(fact)) continue;
    await saveFact(db, scope, {
      ...fact,
      supersededAt: Date.now(),
      withdrawn: standing.isWithdrawn(fact) || undefined,
    });
  }
  for (const fact of facts) {
    if (fact.supersededAt === undefined || !standing.mayReturn(fact) || !holds(fact)) continue;
    // Its message also stated a fact that has been forgotten since, which may be this one in other words.
    if (fact.withdrawn && standing.sourcesOf(fact).some(({ hash }) => forgotten.has(hash))) continue;
    await reinstate(db, scope, fact);
  }
}
