import { readFile, realpath, stat } from "node:fs/promises";
import { isAbsolute, join, posix, relative, sep } from "node:path";
import { HoldallError } from "../../base/errors.ts";
import { decodeText } from "../../base/text/decode.ts";
import { MOST_DOCUMENT_CHARACTERS } from "./write-document.ts";

export interface Listing {
  /** The real path of what was named. */
  root: string;
  isFolder: boolean;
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
    if (!(await stat(root)).isDirectory()) return { root, isFolder: false, files: [{ id: prefix, path: root }] };
    const names = await (await import("./wanted-files.ts")).wantedFiles(root);
    return {
      root,
      isFolder: true,
      files: names.sort().map((name) => ({ id: posix.join(prefix, name), path: join(root, name) })),
    };
  } catch (cause) {
    const fault = cause as NodeJS.ErrnoException;
    throw cannotRead(fault.path ?? given, fault);
  }
}

export async function readTextFile(path: string): Promise<string> {
  const failed = (cause: NodeJS.ErrnoException): never => {
    throw cannotRead(path, cause);
  };
  if ((await stat(path).catch(failed)).size > MOST_DOCUMENT_CHARACTERS)
    throw new HoldallError("LIMIT_EXCEEDED", `${path} is larger than ${MOST_DOCUMENT_CHARACTERS} bytes. Split it.`);
  const bytes = await readFile(path).catch(failed);
  const notText = new HoldallError("INVALID_REQUEST", `${path} is not UTF-8 text. Convert it, or save it as UTF-8.`);
  try {
    const text = decodeText(bytes);
    if (!text.includes("\0") && !text.startsWith("%PDF-")) return text;
  } catch {
    throw notText;
  }
  throw notText;
}
