import { existsSync, lstatSync, readFileSync } from "node:fs";
import { basename, dirname, join, posix, relative, sep } from "node:path";
import { fdir } from "fdir";
import ignore from "ignore";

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
  const base = fromTop.replace(/[\\*?[\]]/g, "\\$&");
  return lines.flatMap((line) => {
    const [, negation, pattern = ""] = /^(!?)(.*)/.exec(line) ?? [];
    if (line.startsWith("#") || /^\/?\s*$/.test(pattern)) return [];
    const isAnchored = pattern.trimEnd().slice(0, -1).includes("/");
    return negation + posix.join("/", base, isAnchored ? "" : "**", pattern);
  });
}

/** Leaves out hidden files, links, node_modules and what .gitignore names: they hold secrets and generated text. */
export function wantedFiles(root: string): Promise<string[]> {
  const [top = root, ...below] = foldersFromTop(root);
  const fromTop = (path: string): string => relative(top, path).replaceAll(sep, "/");
  const rules = ignore();
  for (const folder of [top, ...below]) rules.add(rulesIn(folder, fromTop(folder)));
  const isWanted = (path: string): boolean => !/^(\.|node_modules$)/.test(basename(path)) && !rules.ignores(path);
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
