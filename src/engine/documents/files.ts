import { readFile, realpath, stat } from "node:fs/promises";
import { isAbsolute, join, posix, relative, resolve, sep } from "node:path";
import { HoldallError } from "../../base/errors.ts";
import { type Content, checkFileSize, contentOfFile, reading } from "./readers/read.ts";

/** What the caller named. Unlike a real path, it stays the same when a link is pointed at a new release. */
export interface Named {
  path: string;
  id?: string | undefined;
  isFolder: boolean;
}

export interface Listing {
  named: Named;
  /** The real path of what was named, and its id. */
  root: string;
  prefix: string;
  files: { id: string; path: string }[];
}

const cannotRead = (path: string, cause: NodeJS.ErrnoException): HoldallError =>
  new HoldallError("NOT_FOUND", `Cannot read ${path}: ${/^\w+: ([^,]+)/.exec(cause.message)?.[1] ?? cause.message}.`, {
    cause,
  });

export async function listFiles(given: string, id: string | undefined): Promise<Listing> {
  try {
    const root = await realpath(given);
    const fromHere = relative(await realpath("."), root);
    const prefix = id ?? (fromHere.startsWith("..") || isAbsolute(fromHere) ? root : fromHere).replaceAll(sep, "/");
    const named = { path: resolve(given), id, isFolder: (await stat(root)).isDirectory() };
    if (!named.isFolder) return { named, root, prefix, files: [{ id: prefix, path: root }] };
    const names = await (await import("./wanted-files.ts")).wantedFiles(root);
    const files = names.sort().map((name) => ({ id: posix.join(prefix, name), path: join(root, name) }));
    return { named, root, prefix, files };
  } catch (cause) {
    const fault = cause as NodeJS.ErrnoException;
    throw cannotRead(fault.path ?? given, fault);
  }
}

export async function readContent(path: string): Promise<Content> {
  const failed = (cause: NodeJS.ErrnoException): never => {
    throw cannotRead(path, cause);
  };
  const { size } = await stat(path).catch(failed);
  await reading(path, async () => checkFileSize(path, size));
  const bytes = await readFile(path).catch(failed);
  return reading(path, () => contentOfFile(path, bytes));
}
