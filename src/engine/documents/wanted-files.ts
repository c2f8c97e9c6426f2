import { existsSync, lstatSync, readFileSync } from "node:fs";
import { basename, dirname, join, posix, relative, sep } from "node:path";
import { fdir } from "fdir";
import ignore from "ignore";

const pathFrom = (top: string, path: string): string => relative(top, path).replaceAll(sep, "/");

const literal = (path: string): string => path.replace(/[\\*?[\]]/g, "\\$&");

/** The folders from the top of the git repository down to this one, or none outside a repository. */
function foldersFromTop(folder: string): string[] {
  if (existsSync(join(folder, ".git"))) return [folder];
  const above = dirname(folder) === folder ? [] : foldersFromTop(dirname(folder));
  return above.length > 0 ? [...above, folder] : [];
}

/** The rules of a folder's .gitignore, as they would be written at the top: `/out` in docs becomes `/docs/out`. */
function rulesIn(folder: string, fromTop: string): string[] {
  const file = join(folder, ".gitignore");
  if (!lstatSync(file, { throwIfNoEntry: false })?.isFile()) return [];
  const lines = readFileSync(file, "utf8").split(/^\uFEFF|\r?\n/);
  const base = literal(fromTop);
  return lines.flatMap((line) => {
    const [, negation, pattern = ""] = /^(!?)(.*)/.exec(line) ?? [];
    if (line.startsWith("#") || /^\/?\s*$/.test(pattern)) return [];
    const isAnchored = pattern.trimEnd().slice(0, -1).includes("/");
    return negation + posix.join("/", base, isAnchored ? "" : "**", pattern);
  });
}

/** Hidden files, node_modules, and the lock that Word keeps beside an open file. */
const NEVER_WANTED = /^(\.|node_modules$|~\$)/;

function crawl(root: string, top: string, given: readonly string[]): Promise<string[]> {
  const fromTop = (path: string): string => pathFrom(top, path);
  const rules = ignore().add(given);
  const isWanted = (path: string): boolean => !NEVER_WANTED.test(basename(path)) && !rules.ignores(path);
  return new Promise((resolve, reject) => {
    new fdir({ relativePaths: true, pathSeparator: "/", excludeSymlinks: true, suppressErrors: false })
      .exclude((_, folder) => {
        if (!isWanted(`${fromTop(folder)}/`)) return true;
        // The crawler catches nothing that is thrown here, so an unreadable .gitignore would end the process.
        try {
          rules.add(rulesIn(folder, fromTop(folder)));
        } catch (error) {
          reject(error);
        }
        return false;
      })
      .filter((name) => isWanted(fromTop(join(root, name))))
      .crawl(root)
      .withPromise()
      .then(resolve, reject);
  });
}

/** Leaves out hidden files, links, node_modules and what .gitignore names: they hold secrets and generated text. */
export async function wantedFiles(root: string): Promise<string[]> {
  const [top = root, ...below] = foldersFromTop(root);
  const rules = [top, ...below].flatMap((folder) => rulesIn(folder, pathFrom(top, folder)));
  // The user asked for this folder, so the rules that ignore it, or one above it, are taken back.
  const takenBack = below.map((folder) => `!/${literal(pathFrom(top, folder))}/`);
  const names = await crawl(root, top, [...rules, ...takenBack]);
  if (names.length > 0) return names;
  // A rule such as `data/*` ignores the folder in effect. Rules such as `*.key` still hold.
  const anyFile = pathFrom(top, join(root, "\ue000"));
  const particular = rules.filter((rule) => !ignore().add(rule).ignores(anyFile));
  return crawl(root, top, [...particular, ...takenBack]);
}
