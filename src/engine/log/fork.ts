import { type RawBuilder, sql } from "kysely";
import { describe, HoldallError } from "../../base/errors.ts";
import type { Guard } from "../store/guard.ts";
import { batches, type SessionPart, sessionRows } from "../store/tables.ts";
import { branchTo, type Log, type SessionName } from "./log.ts";
import { type Logs, Moved } from "./logs.ts";
import type { Checkpoint, SessionState } from "./records.ts";
import { childName, childrenOf, emptySession, insertSession, ownId, updateSessionIf } from "./sessions.ts";

/** The session as it stands. */
export function presentOf({ head, lastCall, state }: Log): Omit<Checkpoint, "id" | "name" | "at"> {
  return { head: head.seq, lastCall: lastCall?.seq ?? 0, pins: state.pins, memory: state.memory };
}

function checkpointOf({ state: { checkpoints } }: Log, from: string): Checkpoint {
  const found = checkpoints.find(({ id }) => id === from) ?? checkpoints.findLast(({ name }) => name === from);
  if (found) return found;
  throw new HoldallError("NOT_FOUND", `The session has no checkpoint with the id or name ${describe(from)}.`);
}

/** Copies one branch with its decisions. Nothing is shared, so either session can be deleted. */
async function fork(guard: Guard, log: Log, copyName: SessionName, from: string | undefined): Promise<void> {
  const { row, name } = log;
  if (!row) throw new HoldallError("NOT_FOUND", `The user ${describe(name.user)} has no session ${describe(name.id)}.`);
  const { head, lastCall, pins, memory } = from === undefined ? presentOf(log) : checkpointOf(log, from);
  const seqs = branchTo(log.link(head)).map(({ seq }) => seq);
  const { usage, reach, shown } = log.state;
  const state: SessionState = { pins, memory, checkpoints: [], usage, reach, shown };

  await guard.write(async (db) => {
    // Also holds the row, so that nothing is deleted from under the copy.
    if (!(await updateSessionIf(db, { key: row.key, version: row.version }, { used_at: Date.now() })))
      throw new Moved(name);
    const key = await insertSession(db, {
      ...emptySession(copyName),
      format: row.format,
      title: row.title,
      metadata: row.metadata,
      head,
      length: seqs.length,
      last_entry: row.last_entry,
      last_call: row.last_call,
      extracted: row.extracted,
      passed_over: row.passed_over,
      state: JSON.stringify(state),
    });
    if (key === undefined)
      throw new HoldallError("CONFLICT", `There is already a session ${describe(copyName.id)}. Choose another id.`);

    const session = sql<number>`cast(${key} as integer)`.as("session");
    function copy(table: SessionPart, names: string[], which: RawBuilder<boolean>): Promise<unknown> {
      const columns = names as "session"[];
      const rows = sessionRows(db, table, log.key).select([session, ...columns]);
      return db
        .insertInto(table)
        .columns(["session", ...columns])
        .expression(rows.where(which))
        .execute();
    }
    await copy("sizes", ["call", "rules", "sizes"], sql`true`);
    for (const batch of batches(seqs)) {
      const onBranch = sql`(${sql.join(batch)})`;
      await copy("entries", ["seq", "parent", "position", "hash", "at", "body", "checksum"], sql`seq in ${onBranch}`);
      await copy("calls", ["seq", "epoch", "entry", "record"], sql`seq <= ${lastCall} and entry in ${onBranch}`);
      await copy("summaries", ["entry", "text", "created_at"], sql`entry in ${onBranch}`);
    }
    const copiedCalls = sessionRows(db, "calls", key).select("seq");
    await copy("quotes", ["call", "passage", "kind", "origin"], sql`${sql.ref("call")} in ${copiedCalls}`);
  });
}

/** The children are copied as they stand, so that the refs in their reports open from the copy too. */
export async function forkWithChildren(logs: Logs, name: SessionName, copy: SessionName, from?: string): Promise<void> {
  await logs.change(name, (log, guard) => fork(guard, log, copy, from));
  for (const child of await logs.store.read((db) => childrenOf(db, name)))
    await forkWithChildren(logs, child, childName(copy, ownId(child)));
}
