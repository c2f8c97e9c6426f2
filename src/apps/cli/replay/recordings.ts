import { realpath, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { fdir } from "fdir";
import { HoldallError } from "../../../base/errors.ts";
import type { SessionName } from "../../../engine/log/log.ts";
import type { CallRecord } from "../../../engine/log/records.ts";
import { sessionRow } from "../../../engine/log/sessions.ts";
import { decode } from "../../../engine/store/codec.ts";
import { type Db, sessionRows } from "../../../engine/store/tables.ts";
import type { Logged } from "../../replay/logged.ts";
import { type NamedRecording, readRecording } from "../../replay/recording.ts";
import { withSession } from "../commands/sessions.ts";
import { readText, systemFault } from "../files.ts";
import { conversationsIn, type InputFlags, naming } from "../input/conversations.ts";
import { progress, remark } from "../terminal.ts";
import { type UserFlags, withStore } from "../with-engine.ts";

export interface RecordingFlags extends InputFlags, UserFlags {
  session?: string;
}

/** A file or line of a folder that could not be replayed. `--json` prints it, so its fields are public. */
export interface Skipped {
  name: string;
  code: string;
  message: string;
}

export interface Recordings {
  /** May be called again. A folder's files are then read again, so that they are never all in memory. */
  each(task: string): AsyncIterable<NamedRecording> | Iterable<NamedRecording>;
  /** By name. */
  skipped: Map<string, Skipped>;
}

/** What a stored session knows of its calls. It holds no system prompt or tools, but it does hold their size. */
async function storedCalls(db: Db, name: SessionName): Promise<{ model: string | undefined; logged: Logged }> {
  const key = (await sessionRow(db, name))?.key ?? 0;
  const branch = sessionRows(db, "entries", key).select(["seq", "at"]).where("abandoned", "=", 0);
  const entries = await branch.orderBy("position").execute();
  const [first, last] = await Promise.all(
    (["asc", "desc"] as const).map(async (order) => {
      const row = await sessionRows(db, "calls", key).selectAll().orderBy("seq", order).limit(1).executeTakeFirst();
      return (
        row && { ...decode<CallRecord>(row.record), length: entries.findIndex(({ seq }) => seq === row.entry) + 1 }
      );
    }),
  );
  const firstSize = first?.length ? { length: first.length, tokens: first.counted } : undefined;
  const knownSize = last?.head === undefined ? firstSize : { length: 0, tokens: last.head };
  return { model: last?.model || undefined, logged: { knownSize, times: entries.map(({ at }) => Number(at)) } };
}

function storedRecording(id: string, flags: RecordingFlags): Promise<NamedRecording> {
  return withSession(id, flags, "existing", async (session, { format = "openai-chat" }) => {
    const [history, pins] = [await session.history(), (await session.pins()).map(({ text }) => text)];
    const name = `session ${id}`;
    const { model, logged } = await withStore(flags.store, "existing", (store) =>
      store.read((db) => storedCalls(db, session)),
    );
    const options = { format, model: flags.model ?? model };
    return { name, format, recording: naming({ name }, () => readRecording(history, options, pins, logged)) };
  });
}

interface SavedFile {
  /** Absent for standard input. */
  path: string | undefined;
  /** It was found in a folder, and so may be anything. */
  found: boolean;
}

/** The named files, and the JSON and JSON Lines files under the named folders, each once. */
async function savedFiles(paths: readonly string[]): Promise<SavedFile[]> {
  if (paths.length === 0) return [{ path: undefined, found: false }];
  const files = new Map<string, SavedFile>();
  async function add(path: string, found: boolean): Promise<void> {
    const real = await realpath(path).catch(() => path);
    if (!found || !files.has(real)) files.set(real, { path, found });
  }
  for (const path of paths) {
    // Reading it says why a path cannot be read.
    if (!(await stat(path).catch(() => undefined))?.isDirectory()) {
      await add(path, false);
      continue;
    }
    // Links to files are listed, and links to folders, which could loop, are not followed.
    const names = await new fdir({ relativePaths: true, suppressErrors: false })
      .exclude((folder) => folder.startsWith(".") || folder === "node_modules")
      .filter((name) => /^[^.].*\.(json|jsonl|ndjson)$/i.test(basename(name)))
      .crawl(path)
      .withPromise()
      .catch((cause: NodeJS.ErrnoException) => systemFault(`read ${cause.path ?? path}`)(cause));
    if (names.length === 0)
      throw new HoldallError("NOT_FOUND", `There is no .json or .jsonl file under ${path}, outside hidden folders.`);
    for (const file of names.sort().map((name) => join(path, name))) await add(file, true);
  }
  return [...files.values()];
}

export async function openRecordings(paths: readonly string[], flags: RecordingFlags): Promise<Recordings> {
  const skipped = new Map<string, Skipped>();
  if (flags.session !== undefined) {
    if (paths.length > 0) throw new HoldallError("INVALID_OPTIONS", "Name either files or --session, not both.");
    const stored = await storedRecording(flags.session, flags);
    return { each: () => [stored], skipped };
  }

  const warnings = new Set<string>();
  function warnOnce(text: string): void {
    if (!warnings.has(text)) remark(text);
    warnings.add(text);
  }

  async function recordingsIn({ path, found }: SavedFile): Promise<NamedRecording[]> {
    async function orSkip<T>(name: string, read: () => T[] | Promise<T[]>): Promise<T[]> {
      try {
        return await read();
      } catch (error) {
        if (!found || !(error instanceof HoldallError)) throw error;
        skipped.set(name, { name, code: error.code, message: error.message });
        return [];
      }
    }
    const conversations = await orSkip(path ?? "", async () => conversationsIn(await readText(path), flags, warnOnce));
    const recordings = conversations.map(({ name, read }) =>
      orSkip(name, () => {
        const saved = read();
        const { request, format, model, pins, logged } = saved;
        const recording = naming(saved, () => readRecording(request, { format, model }, pins, logged));
        return [{ name, format, recording }];
      }),
    );
    return (await Promise.all(recordings)).flat();
  }

  const files = await savedFiles(paths);
  // A named file may be a pipe, which can be read only once.
  const named = new Map<SavedFile, NamedRecording[]>();
  for (const file of files) if (!file.found) named.set(file, await recordingsIn(file));
  async function* each(task: string): AsyncIterable<NamedRecording> {
    for (const [n, file] of files.entries()) {
      yield* named.get(file) ?? (await recordingsIn(file));
      progress({ task, done: n + 1, total: files.length });
    }
  }
  return { each, skipped };
}
