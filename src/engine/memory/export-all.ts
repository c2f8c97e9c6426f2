// Everything that is stored about one user, as JSON for that user to read.

import { constants } from "node:buffer";
import { HoldallError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json/object.ts";
import { rowsAt } from "../log/entries.ts";
import { branchTo, type Log } from "../log/log.ts";
import type { Logs } from "../log/logs.ts";
import { userScope } from "../passages/scopes.ts";
import { type SessionInfo, sessionInfo } from "../session/info.ts";
import { entryJson, storedEntry } from "../store/codec.ts";
import { sessionsOf } from "../store/tables.ts";
import { writtenBy } from "./erase.ts";
import { factOf, readFacts } from "./fact.ts";
import { EXPORT_VERSION } from "./import.ts";

/** The rest of the longest string is left for the facts. */
const MOST_SESSION_CHARACTERS = constants.MAX_STRING_LENGTH * 0.9;

async function sessionJson(log: Log, info: SessionInfo): Promise<string> {
  const inUse = new Set(branchTo(log.head));
  const history: JsonObject[] = [];
  const otherBranches: JsonObject[] = [];
  for await (const row of rowsAt(log, log.linksAfter(0))) {
    const entry = { number: row.seq, after: row.parent || undefined, at: new Date(row.at), entry: storedEntry(row) };
    (inUse.has(log.link(row.seq)) ? history : otherBranches).push(entry);
  }
  const { pins, memory, checkpoints } = log.state;
  return entryJson({
    ...info,
    checkpoints: checkpoints.map(({ id, name, at, head, pins, memory }) => ({
      id,
      name,
      at: new Date(at),
      after: head,
      pins,
      memory,
    })),
    pins,
    memory,
    summaries: log.summaries.map(({ entry, text }) => ({ after: entry.seq, text })),
    // A note holds what the application said about the user, which is stored nowhere else.
    notes: [...log.calls.values()].flatMap(({ entry, note }) => (note ? { after: entry.seq, text: note.text } : [])),
    history,
    otherBranches,
  });
}

/** One session a line, so that a large export can be read with line tools too. */
export async function exportAll(logs: Logs, user: string): Promise<string> {
  const { store } = logs;
  const sessions: string[] = [];
  let characters = 0;
  const rows = await store.read((db) =>
    sessionsOf(db, user).orderBy("used_at", "desc").orderBy("key", "desc").execute(),
  );
  for (const info of rows.map(sessionInfo)) {
    // A session that was deleted since it was listed has no row.
    const json = await logs.use({ user, id: info.id }, async (log) => log.row && sessionJson(log, info));
    if (!json) continue;
    characters += json.length;
    if (characters > MOST_SESSION_CHARACTERS)
      throw new HoldallError(
        "LIMIT_EXCEEDED",
        "The user's sessions are too large for one string. Export each with: holdall sessions export",
      );
    sessions.push(`\n    ${json}`);
  }
  const facts = (await store.read((db) => readFacts(db, userScope(user), { history: true }))).map(factOf).reverse();
  const written = await store.read((db) => writtenBy(db, user));
  const shared = written.flatMap(({ name, facts }) => facts.map((fact) => ({ scope: name, ...factOf(fact) })));
  const about = { version: EXPORT_VERSION, user, facts, ...(shared.length > 0 && { shared }) };
  const opening = JSON.stringify(about, null, 2).slice(0, -"\n}".length);
  return `${opening},\n  "sessions": [${sessions.join(",")}\n  ]\n}\n`;
}
