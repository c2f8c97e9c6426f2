// countTokens against the input tokens that providers reported. Run: node bench/counting.mjs FOLDER
// The folder has token-counts.jsonl, with { format, model, request, inputTokens, features, endpoint } a line, or
// transcripts/*.jsonl, with { format, model?, request, usage?: [{ prefix, inputTokens }] }, or both.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { countTokens } from "../dist/core/index.js";
import { jsonLines } from "./datasets/json-lines.mjs";
import { percent } from "./harness/measure.mjs";

const CLOSE = { share: 0.1, tokens: 16 };
/** The data's own marks for content whose cost the request does not reveal. */
const HIDDEN_COSTS = ["reasoning", "document", "audio-video"];

function groupsOf(rows, keyOf) {
  const keys = [...new Set(rows.map(keyOf))].sort();
  return keys.map((key) => [key, rows.filter((row) => keyOf(row) === key)]);
}

function errorOf({ request, format, model, inputTokens }) {
  const error = countTokens(request, { format, model }) - inputTokens;
  return Math.abs(error) <= Math.max(CLOSE.tokens, CLOSE.share * inputTokens) ? "close" : error < 0 ? "low" : "high";
}

function accuracy(requests) {
  const kindOf = ({ features = [] }) =>
    features.some((name) => HIDDEN_COSTS.includes(name)) ? "reasoning or files" : "text and images";
  // The two hosts of Gemini report different counts for the same body.
  const apiOf = ({ format, endpoint = "" }) => (endpoint.includes("aiplatform") ? `${format} on Vertex AI` : format);
  const groups = [
    ...groupsOf(requests, (row) => `${apiOf(row)}, ${kindOf(row)}`),
    ...groupsOf(requests, (row) => `${row.format}, all`),
  ];
  console.log(`Requests counted within ${100 * CLOSE.share}% or ${CLOSE.tokens} tokens, and the others`);
  const rowOf = (rows) => {
    const errors = rows.map(errorOf);
    const share = (kind) => percent(errors.filter((error) => error === kind).length, rows.length);
    return {
      requests: rows.length,
      "within %": share("close"),
      "too low %": share("low"),
      "too high %": share("high"),
    };
  };
  console.table(Object.fromEntries(groups.map(([name, rows]) => [name, rowOf(rows)])));
}

/** From the first call to the last. Totals would not compare, since logs lack the system prompt and tools. */
function growthOf({ request, format, model = request.model, usage }) {
  const list = ["messages", "contents", "input"].find((field) => field in request);
  const countAt = ({ prefix }) =>
    countTokens({ ...request, [list]: request[list].slice(0, prefix) }, { format, model });
  const [first, last] = [usage[0], usage.at(-1)];
  return {
    family: /claude|gemini|gpt/i.exec(model)?.[0].toLowerCase() ?? String(model),
    counted: countAt(last) - countAt(first),
    reported: last.inputTokens - first.inputTokens,
  };
}

function growth(folder) {
  const runs = readdirSync(folder)
    .filter((file) => file.endsWith(".jsonl"))
    .flatMap((file) => jsonLines(join(folder, file)).map((row) => ({ ...row, file })))
    .filter(({ usage }) => usage?.length > 1)
    .map((row) => ({ ...growthOf(row), file: row.file }));
  const rowOf = (rows) => {
    const total = (field) => rows.reduce((sum, row) => sum + row[field], 0);
    const [counted, reported] = [total("counted"), total("reported")];
    return { runs: rows.length, counted, reported, "counted / reported %": percent(counted, reported) };
  };
  const groups = [...groupsOf(runs, ({ file }) => file), ...groupsOf(runs, ({ family }) => `all ${family}`)];
  console.log("Growth over recorded runs");
  console.table(Object.fromEntries(groups.map(([name, rows]) => [name, rowOf(rows)])));
}

const [requests, transcripts] = ["token-counts.jsonl", "transcripts"].map((name) => join(process.argv[2] ?? ".", name));
if (![requests, transcripts].some(existsSync))
  throw new Error("Name a folder that has token-counts.jsonl or transcripts/.");
if (existsSync(requests)) accuracy(jsonLines(requests));
if (existsSync(transcripts)) growth(transcripts);
