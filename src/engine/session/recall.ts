import { describe, HoldallError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json/object.ts";
import { readPieces, wireOf } from "../../core/formats/index.ts";
import { checkLetters, positionOf, refOf } from "../../core/outline/marks.ts";
import { entryText, SOURCES } from "../../core/recall/entry-text.ts";
import { candidatesIn, DEFAULT_QUERY_BUDGET, pageOf, partOf, type Whole } from "../../core/recall/passages.ts";
import type { RecallQuestion } from "../../core/recall/recall.ts";
import type { Passage } from "../../core/search/passage.ts";
import { type Fill, select } from "../../core/search/select.ts";
import type { Tokenizer } from "../../core/tokens/counter.ts";
import { branchTo, type Link, type Log } from "../log/log.ts";
import { readEntries } from "../log/read-entries.ts";
import { memorySearch } from "../memory/create-memory.ts";
import { guardedForm } from "../store/guarded-form.ts";
import type { Services } from "./services.ts";

function allLinks(log: Log): Link[] {
  const links = Array.from({ length: log.row?.last_entry ?? 0 }, (_, i) => log.link(i + 1));
  return links.filter((link) => link !== log.root);
}

async function wholesAt({ store }: Services, log: Log, links: Link[]): Promise<Whole[]> {
  const wholes: Whole[] = [];
  for await (const page of readEntries(store, log, links)) {
    for (const { link, entry, at } of page) {
      const { role, pieces } = readPieces(wireOf(log.format), entry);
      const id = refOf(link.length - 1, checkLetters(role, pieces));
      wholes.push({
        role,
        pieces,
        passage: { id, text: entryText(pieces), source: SOURCES[role], entry, at: new Date(at) },
      });
    }
  }
  return wholes;
}

/** Tool output is found by its words. With an embedder, what was said is found by its meaning too. */
async function search({ index }: Services, log: Log, wholes: Whole[], query: string, fill: Fill): Promise<Passage[]> {
  const byWords = candidatesIn(wholes, query, fill.budget);
  if (!index.vectors || !log.row) return select(byWords, query, fill);
  const { scopes } = await memorySearch(index, log.name.user, true);
  const found = await index.candidates({
    scopes,
    query,
    budget: fill.budget,
    include: ({ group }) => group === -(log.row?.key ?? 0),
  });
  const [byRef, matched] = [
    new Map(wholes.map(({ passage }) => [passage.id, passage])),
    new Set(byWords.map(({ passage }) => passage.id)),
  ];
  const scale = (byWords[0]?.score ?? 1) / (found[0]?.score ?? 1);
  const byMeaning = found.flatMap(({ record: { said, text }, terms, score }) => {
    const whole = byRef.get(said?.ref ?? "");
    if (!whole || matched.has(whole.id)) return [];
    return { terms, score: score * scale, passage: partOf(whole, Math.max(0, whole.text.indexOf(text)), text) };
  });
  return select([...byWords, ...byMeaning], query, fill);
}

/** The ref that release 0.1.0 gave an entry, which its stored stubs still carry. */
function guardedRef(log: Log, position: number, { entry }: Passage): string {
  const { role, pieces } = readPieces(wireOf(log.format), guardedForm(entry) as JsonObject);
  return refOf(position, checkLetters(role, pieces));
}

/** Looks on every branch, since a ref may outlive the branch that it was made on. */
export async function recallFrom(
  services: Services,
  log: Log,
  { ref, offset, query, budget }: RecallQuestion,
  count: Tokenizer,
): Promise<Passage[]> {
  const links = allLinks(log);
  if (!ref)
    return search(services, log, await wholesAt(services, log, links), query ?? "", {
      budget: budget ?? DEFAULT_QUERY_BUDGET,
      count,
    });
  const position = positionOf(ref) ?? -1;
  const inUse = branchTo(log.head).slice(position, position + 1);
  for (const candidates of [inUse, links.filter(({ length }) => length === position + 1)]) {
    const whole = (await wholesAt(services, log, candidates)).findLast(
      ({ passage }) => passage.id === ref || guardedRef(log, position, passage) === ref,
    );
    if (whole) return [pageOf(whole.passage, offset ?? 0, budget, count)];
  }
  throw new HoldallError("NOT_FOUND", `No entry of this session has the ref ${describe(ref)}. Copy the ref exactly.`);
}
