// Rewrites the tokenizer so that a new process loads it sooner: its code as one file, and its vocabulary as a table that is
// ready for look-ups. An install is also spared its other vocabularies. test/release/browser.test.ts compares the copies
// with the originals, since this relies on the name of one of the tokenizer's fields.
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { BytePairEncodingCore } from "gpt-tokenizer/BytePairEncodingCore";
import { rankTableOf } from "../dist/core/tokens/rank-table.js";

const FOLDER = "dist/core/tokens";
const PARAMETERS = { o200k_base: "O200KBase", cl100k_base: "Cl100KBase" };

/** The tokenizer is given only the tokens that it looks up by their bytes. It also keeps its merges in a cache of their own. */
const sourceOf = (name) => `import { BytePairEncodingCore } from "gpt-tokenizer/BytePairEncodingCore";
  import { ${PARAMETERS[name]} as parametersOf } from "gpt-tokenizer/encodingParams/${name}";
  import { rankIn } from "./${FOLDER}/rank-table.js";
  const { table, byBytes } = require("./${name}.json");
  const ranks = { forEach: (visit) => byBytes.forEach(([token, rank]) => visit(token, rank)) };
  const core = new BytePairEncodingCore(parametersOf(ranks));
  core.bytePairStringRankEncoder = { get: (token) => rankIn(table, token), set() {}, delete() {} };
  export const countTokens = (text) => core.countNative(text);
  export const encode = (text) => core.encodeNative(text);
  export const clearMergeCache = () => core.clearMergeCache();`;

for (const name of Object.keys(PARAMETERS)) {
  const { default: ranks } = await import(`gpt-tokenizer/bpeRanks/${name}`);
  const table = rankTableOf(new BytePairEncodingCore({ bytePairRankDecoder: ranks }).bytePairStringRankEncoder);
  const byBytes = ranks.flatMap((token, rank) =>
    Array.isArray(token) || Buffer.byteLength(token) === 1 ? [[token, rank]] : [],
  );
  writeFileSync(`${FOLDER}/${name}.json`, JSON.stringify({ table, byBytes }));
  await build({
    stdin: { contents: sourceOf(name), resolveDir: "." },
    outfile: `${FOLDER}/${name}.cjs`,
    bundle: true,
    format: "cjs",
    external: ["*.json"],
  });
}
const loader = readFileSync(`${FOLDER}/vocabularies.cjs`, "utf8");
writeFileSync(`${FOLDER}/vocabularies.cjs`, loader.replace(/gpt-tokenizer\/encoding\/(\w+)/g, "./$1.cjs"));
copyFileSync("node_modules/gpt-tokenizer/LICENSE", `${FOLDER}/gpt-tokenizer.LICENSE.txt`);
