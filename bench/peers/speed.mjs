import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { median } from "../harness/measure.mjs";

const SCRIPT = fileURLToPath(new URL("timed-process.mjs", import.meta.url));

const inProcess = (job) =>
  JSON.parse(execFileSync(process.execPath, ["--expose-gc", SCRIPT], { input: JSON.stringify(job), encoding: "utf8" }));

/** Each policy's medians over `runs` processes. The policies take turns, so that a busy spell hits them alike. */
export function timePolicies(names, job, runs) {
  const baselines = names.map((name) => inProcess({ ...job, name, baseline: true }));
  const rounds = Array.from({ length: runs }, () => names.map((name) => inProcess({ ...job, name })));
  return Object.fromEntries(
    names.map((name, n) => {
      const figures = Object.keys(rounds[0][n]).map((key) => [key, median(rounds.map((round) => round[n][key]))]);
      const { peak, held, ...times } = Object.fromEntries(figures);
      const kept = held - baselines[n].held;
      // A policy may fill pages that loading the history left free, which the resident size does not show.
      return [name, { ...times, peak: Math.max(kept, peak - baselines[n].peak), held: kept }];
    }),
  );
}
