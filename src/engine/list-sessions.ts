import type { Format } from "../core/formats/index.ts";
import type { SessionState } from "./log/records.ts";
import { decode } from "./store/codec.ts";
import type { Store } from "./store/store.ts";
import { sessionsOf } from "./store/tables.ts";

export interface SessionInfo {
  id: string;
  /** Absent until the session has entries. */
  format: Format | undefined;
  /** The length of its history. */
  entries: number;
  checkpoints: { id: string; name: string; at: Date }[];
  createdAt: Date;
  usedAt: Date;
}

export async function listSessions(store: Store, user: string): Promise<SessionInfo[]> {
  const rows = await store.read((db) =>
    sessionsOf(db, user).orderBy("used_at", "desc").orderBy("key", "desc").execute(),
  );
  return rows.map((row) => ({
    id: row.id,
    format: (row.format ?? undefined) as Format | undefined,
    entries: row.length,
    checkpoints: decode<SessionState>(row.state).checkpoints.map(({ id, name, at }) => ({
      id,
      name,
      at: new Date(at),
    })),
    createdAt: new Date(row.created_at),
    usedAt: new Date(row.used_at),
  }));
}
