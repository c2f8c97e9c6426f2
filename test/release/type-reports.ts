// API Extractor brings a TypeScript with a compiler API, and leaves out comments, private members and all that no export reaches.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { CompilerState, Extractor, ExtractorConfig } from "@microsoft/api-extractor";

function configOf(declarations, folder) {
  return ExtractorConfig.prepare({
    configObjectFullPath: undefined,
    packageJsonFullPath: resolve("package.json"),
    configObject: {
      projectFolder: resolve("."),
      mainEntryPointFilePath: resolve(declarations),
      newlineKind: "lf",
      compiler: {
        skipLibCheck: true,
        overrideTsconfig: {
          compilerOptions: { module: "nodenext", skipLibCheck: true, types: ["node"] },
          files: [declarations],
        },
      },
      apiReport: {
        enabled: true,
        includeForgottenExports: true,
        reportFileName: "report",
        reportFolder: folder,
        reportTempFolder: folder,
      },
    },
  });
}

/**
 * For each of these declaration files, all that its exports reach. What has no `export` cannot be imported by name,
 * and is left out where an earlier report has shown it.
 */
export function typeReports(files, folder) {
  const compilerState = CompilerState.create(configOf(files[0], folder), {
    additionalEntryPoints: files.map((file) => resolve(file)),
  });
  const shown = new Set();
  return files.map((file) => {
    const messageCallback = (message) => Object.assign(message, { handled: true });
    Extractor.invoke(configOf(file, folder), { compilerState, localBuild: true, messageCallback });
    const [, code] = readFileSync(join(folder, "report.api.md"), "utf8").split(/^```.*/m);
    const declarations = code
      .replace(/^ *\/\/.*\n/gm, "")
      .trim()
      .split(/\n\n+/);
    const fresh = declarations.filter((text) => /^(export|import) /m.test(text) || !shown.has(text));
    for (const text of declarations) shown.add(text.replace(/^export /, "").replace(/\nexport \{.*/, ""));
    return `${fresh.join("\n\n")}\n`;
  });
}
