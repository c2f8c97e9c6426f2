// How the time to add files grows with their number. Ten times the files may take at most twelve times as long.
// Run: node bench/files.mjs [STORE], where STORE is empty. The default is a temporary SQLite file.
import { copyFileSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { openEngine } from "../dist/engine/index.js";
import { randomFrom, words } from "./conversations/text.mjs";
import { median, millisecondsAsync, ratio, withStore } from "./harness/measure.mjs";

const [FEW, MANY] = [300, 3000];
const ROUNDS = 3;
const MOST_RATIO = 12;
const random = randomFrom(1);

const repeated = (count, write) => Array.from({ length: count }, (_, n) => write(n)).join("\n");
const TEXTS = {
  md: () => repeated(3, () => `# ${words(random, 2)}\n\n${words(random, 60)}\n`),
  html: () => repeated(3, () => `<h1>${words(random, 2)}</h1><p>${words(random, 60)}</p>`),
  csv: () => `sku,name,price\n${repeated(30, (n) => `S-${n},${words(random, 3)},${random(100)}.90`)}`,
};

/** Of each hundred files, one is a PDF and one a Word file. Returns their paths. */
function writeFiles(folder, count) {
  return Array.from({ length: count }, (_, n) => {
    const kind = ["pdf", "docx"][n % 100] ?? Object.keys(TEXTS)[n % 3];
    const path = join(folder, `shelf-${Math.floor(n / 50)}`, `${n}.${kind}`);
    mkdirSync(dirname(path), { recursive: true });
    if (kind in TEXTS) writeFileSync(path, TEXTS[kind]());
    else copyFileSync(new URL(`../test/fixtures/documents/writer.${kind}`, import.meta.url), path);
    return path;
  });
}

let collections = 0;
/** The milliseconds that each way of adding takes: by the clock, and of this process's CPU, which a busy machine sways less. */
async function timesFor(engine, count) {
  const top = mkdtempSync(join(tmpdir(), "holdall-"));
  const [folder, moved] = [join(top, "old"), join(top, "new")];
  const paths = writeFiles(folder, count);
  const [byFolder, byName] = [0, 1].map(() => engine.documents({ collection: `c${collections++}` }));
  async function timed(documents, given, outcome) {
    const before = process.cpuUsage();
    const clock = await millisecondsAsync(async () => {
      const result = await documents.add(given);
      if (result[outcome] !== count) throw new Error(`Not all were ${outcome}: ${JSON.stringify(result)}`);
    });
    const { user, system } = process.cpuUsage(before);
    return { clock, cpu: (user + system) / 1000 };
  }
  const times = {
    "a folder": await timed(byFolder, { path: folder, id: "kb" }, "added"),
    "a list of its files": await timed(byName, { path: paths }, "added"),
    "the folder again": await timed(byFolder, { path: folder, id: "kb" }, "unchanged"),
  };
  renameSync(folder, moved);
  times["the folder after a move"] = await timed(byFolder, { path: moved, id: "kb" }, "unchanged");
  rmSync(top, { recursive: true });
  return times;
}

await withStore(process.argv[2], async (store) => {
  const engine = await openEngine({ store });
  // The first round loads the readers.
  await timesFor(engine, FEW);
  const rounds = [];
  for (let n = 0; n < ROUNDS; n++)
    rounds.push({ few: await timesFor(engine, FEW), many: await timesFor(engine, MANY) });
  await engine.close();

  const rows = Object.keys(rounds[0].few).map((adding) => {
    const usual = (size, measure) => median(rounds.map((round) => round[size][adding][measure]));
    return {
      adding,
      [`${MANY} files, ms`]: Math.round(usual("many", "clock")),
      ratio: ratio(usual("many", "clock"), usual("few", "clock")),
      "CPU ratio": ratio(usual("many", "cpu"), usual("few", "cpu")),
    };
  });
  console.table(rows);
  if (rows.some((row) => row.ratio > MOST_RATIO)) process.exitCode = 1;
});
