// Vitest turns each use of an imported name into a call of a getter, and the planner makes millions of them. A name that
// is read once is as quick as in plain Node. Its value cannot change later: no module exports a `let`, and Biome refuses
// import cycles.

/** By the time this plugin runs, the types are gone and each import is on one line. */
const OWN_IMPORT = /^import (\{[^}\n]*\}) from ("\.[^"\n]*\.ts");$/gm;

export const directImports = {
  name: "direct-imports",
  enforce: "post",
  transform(source, file) {
    if (!file.endsWith(".ts") || file.endsWith(".test.ts")) return undefined;
    const readOnce = (_, names, path, at) =>
      `import * as imported${at} from ${path}; const ${names.replaceAll(" as ", ": ")} = imported${at};`;
    // No line moves, so the source map still holds.
    return { code: source.replace(OWN_IMPORT, readOnce), map: null };
  },
};
