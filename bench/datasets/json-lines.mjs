import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

export function jsonLines(path) {
  const bytes = readFileSync(path);
  const lines = String(path.endsWith(".gz") ? gunzipSync(bytes) : bytes).split("\n");
  return lines.filter((line) => line.trim()).map((line) => JSON.parse(line));
}
