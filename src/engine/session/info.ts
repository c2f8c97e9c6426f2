// What a list of threads shows of each session, and the part of it that the application sets.

import { sql } from "kysely";
import { checkLimit, describe, HoldallError, invalidOption } from "../../base/errors.ts";
import { dig, isObject } from "../../base/json/object.ts";
import { checkCount, checkName, checkOptionNames } from "../../base/option-checks.ts";
import type { Format } from "../../core/formats/index.ts";
import type { SessionName } from "../log/log.ts";
import type { Logs } from "../log/logs.ts";
import type { SessionState } from "../log/records.ts";
import { putSession, sessionRow, touchLeads } from "../log/sessions.ts";
import { decode } from "../store/codec.ts";
import type { Store } from "../store/store.ts";
import { type Db, type SessionRow, sessionsOf } from "../store/tables.ts";

export interface SessionInfo {
  id: string;
  /** For a sub-agent's session, the id of its lead's. */
  lead?: string;
  /** Both are absent until `session.update` sets them. */
  title?: string;
  metadata?: Record<string, unknown>;
  /** Absent until the session has entries. */
  format: Format | undefined;
  /** The length of its history. */
  entries: number;
  checkpoints: { id: string; name: string; at: Date }[];
  createdAt: Date;
  usedAt: Date;
}

export interface SessionsOptions {
  user: string;
  /** The most sessions to return. */
  limit?: number | undefined;
  /**
   * Where the page starts: after the last session of the page before, which may have been through JSON.
   * A session's id stands for its present place in the list, and a date for the sessions last used before it.
   */
  before?: { id: string; usedAt: Date | string } | string | Date | undefined;
}

export function sessionInfo(row: SessionRow): SessionInfo {
  return {
    id: row.id,
    ...(row.lead !== null && { lead: row.lead }),
    ...(row.title !== null && { title: decode<string>(row.title) }),
    ...(row.metadata !== null && { metadata: decode<Record<string, unknown>>(row.metadata) }),
    format: (row.format ?? undefined) as Format | undefined,
    entries: row.length,
    checkpoints: decode<SessionState>(row.state).checkpoints.map(({ id, name, at }) => ({
      id,
      name,
      at: new Date(at),
    })),
    createdAt: new Date(row.created_at),
    usedAt: new Date(row.used_at),
  };
}

/** A place in the order of the list. The key orders sessions that were used in the same millisecond. */
type Place = Pick<SessionRow, "used_at" | "key">;

async function placeOf(db: Db, user: string, before: NonNullable<SessionsOptions["before"]>): Promise<Place> {
  if (typeof before === "string") {
    const row = await sessionRow(db, { user, id: checkName("before", before) });
    if (row) return row;
    throw new HoldallError("NOT_FOUND", `before is ${describe(before)}, and the user has no session with that id.`);
  }
  const usedAt = new Date(before instanceof Date ? before : (dig(before, "usedAt") as string)).getTime();
  if (Number.isNaN(usedAt)) throw invalidOption("before", before, "the last session of a page, its id, or a Date");
  if (before instanceof Date) return { used_at: usedAt, key: 0 };
  const row = await sessionRow(db, { user, id: checkName("before.id", before.id) });
  // Once that session is deleted, its place within the millisecond is unknown. Better to repeat one than to skip one.
  return row ? { used_at: usedAt, key: row.key } : { used_at: usedAt + 1, key: 0 };
}

export async function listSessions(store: Store, { user, limit, before }: SessionsOptions): Promise<SessionInfo[]> {
  if (limit !== undefined) checkCount("limit", limit, 1);
  const rows = await store.read(async (db) => {
    let query = sessionsOf(db, user).where("lead", "is", null).orderBy("used_at", "desc").orderBy("key", "desc");
    if (before !== undefined) {
      const place = await placeOf(db, user, before);
      query = query.where(sql<boolean>`(used_at, key) < (${place.used_at}, ${place.key})`);
    }
    return (limit === undefined ? query : query.limit(limit)).execute();
  });
  return rows.map(sessionInfo);
}

/** Both are read with every page of sessions, and on every call. */
const MOST_TITLE_CHARACTERS = 1000;
const MOST_METADATA_CHARACTERS = 16_000;

/** A field that is left out stays as it is, and null removes one. */
export interface SessionUpdate {
  title?: string | null | undefined;
  /** Your own JSON. It replaces the whole of the earlier metadata. */
  metadata?: Record<string, unknown> | null | undefined;
}

function storedTitle(title: unknown): string | null {
  if (title === null) return null;
  if (typeof title !== "string") throw invalidOption("title", title, "a string, or null to remove it");
  checkLimit("title", title.length, MOST_TITLE_CHARACTERS, "characters", "Shorten it");
  return JSON.stringify(title);
}

function storedMetadata(metadata: unknown): string | null {
  if (metadata === null) return null;
  const notJson = invalidOption("metadata", metadata, "an object that JSON can hold, or null to remove it");
  if (!isObject(metadata) || Symbol.iterator in metadata) throw notJson;
  let json: string | undefined;
  try {
    json = JSON.stringify(metadata);
  } catch {
    throw notJson;
  }
  if (!json?.startsWith("{")) throw notJson;
  checkLimit("metadata", json.length, MOST_METADATA_CHARACTERS, "characters of JSON", "Keep the rest elsewhere");
  return json;
}

/** It does not count as use, so a renamed session keeps its place in the list. */
export async function updateSession(logs: Logs, name: SessionName, update: SessionUpdate): Promise<void> {
  checkOptionNames(update, ["title", "metadata"]);
  const columns = {
    ...(update.title !== undefined && { title: storedTitle(update.title) }),
    ...(update.metadata !== undefined && { metadata: storedMetadata(update.metadata) }),
  };
  if (Object.keys(columns).length === 0) return;
  await logs.write(name, async (db) => {
    if (name.lead && !(await sessionRow(db, name))) await touchLeads(db, name);
    await putSession(db, name, columns);
  });
}
