// The rows of sessions. A sub-agent's is a session like any other, which belongs to its lead's and whose id begins with it.

import type { UpdateObject } from "kysely";
import { describe, HoldallError } from "../../base/errors.ts";
import { checkName } from "../../base/option-checks.ts";
import { type Db, type SessionRow, sessionsOf, type Tables, whereIn } from "../store/tables.ts";
import type { SessionName } from "./log.ts";
import type { SessionState } from "./records.ts";

export function childName(lead: SessionName, id: string): SessionName {
  // The child "a/b" must not be the child "b" of its sibling "a".
  const own = checkName("id", id).replace(/[%/]/g, encodeURIComponent);
  return { user: lead.user, id: checkName("The lead's id with the child's", `${lead.id}/${own}`), lead };
}

/** The id that `child` was given. */
export const ownId = ({ id }: { id: string }): string => decodeURIComponent(id.slice(id.lastIndexOf("/") + 1));

export async function childrenOf(db: Db, lead: SessionName): Promise<SessionName[]> {
  const rows = await sessionsOf(db, lead.user).where("lead", "=", lead.id).orderBy("key").execute();
  return rows.map(({ id }) => ({ user: lead.user, id, lead }));
}

/** The session's lead, that one's lead, and so on. */
export const leadsOf = ({ lead }: SessionName): SessionName[] => (lead ? [lead, ...leadsOf(lead)] : []);

export async function sessionRow(db: Db, { user, id, lead }: SessionName): Promise<SessionRow | undefined> {
  const row = await sessionsOf(db, user).where("id", "=", id).executeTakeFirst();
  if (!row || !lead || row.lead === lead.id) return row;
  throw new HoldallError("CONFLICT", `The session ${describe(id)} is no sub-agent's. Choose another id for the child.`);
}

/** A session's children and theirs, each after its lead. */
export async function descendantsOf(db: Db, { user, id }: SessionName): Promise<SessionRow[]> {
  const rows: SessionRow[] = [];
  for (let leads = [id]; leads.length > 0; ) {
    const children = await whereIn(sessionsOf(db, user).orderBy("key"), "lead", leads);
    rows.push(...children);
    leads = children.map((row) => row.id);
  }
  return rows;
}

export async function withDescendants(db: Db, name: SessionName): Promise<SessionRow[]> {
  const row = await sessionRow(db, name);
  return row ? [row, ...(await descendantsOf(db, name))] : [];
}

/** Changes a session's row only if it still has the `expected` values, and says whether it had. */
export async function updateSessionIf(
  db: Db,
  expected: Partial<SessionRow> & { key: number },
  values: UpdateObject<Tables, "sessions">,
): Promise<boolean> {
  const query = db.updateTable("sessions").set(values);
  return (await query.where((row) => row.and(expected)).executeTakeFirst()).numUpdatedRows > 0;
}

export function emptySession({ user, id, lead }: SessionName, now = Date.now()): Omit<SessionRow, "key"> {
  return {
    owner: user,
    id,
    format: null,
    version: 0,
    call_deletions: 0,
    head: 0,
    length: 0,
    last_entry: 0,
    last_call: 0,
    indexed: 0,
    extracted: 0,
    passed_over: "[]",
    switches: 0,
    state: JSON.stringify({ pins: [], checkpoints: [] } satisfies SessionState),
    summary_after: 0,
    summary_failures: 0,
    summary_error: null,
    created_at: now,
    used_at: now,
    title: null,
    metadata: null,
    lead: lead?.id ?? null,
  };
}

/** The new session's key, or nothing if the name is taken. */
export async function insertSession(db: Db, row: Omit<SessionRow, "key">): Promise<number | undefined> {
  const insert = db.insertInto("sessions").onConflict((conflict) => conflict.doNothing());
  return (await insert.values(row).returning("key").executeTakeFirst())?.key;
}

/** Sets these columns, and creates the session if need be. */
export async function putSession(db: Db, name: SessionName, columns: Partial<SessionRow>): Promise<void> {
  const insert = db.insertInto("sessions").values({ ...emptySession(name, columns.used_at), ...columns });
  await insert.onConflict((conflict) => conflict.columns(["owner", "id"]).doUpdateSet(columns)).execute();
}

/** A sub-agent's work is a use of its leads, and creates them, so that no child is left without one. */
export async function touchLeads(db: Db, name: SessionName): Promise<void> {
  for (const lead of leadsOf(name)) await putSession(db, lead, { used_at: Date.now() });
}
