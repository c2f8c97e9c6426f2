// `npm run check:agents`: installs the three clients, then runs agents.check.ts where there is no network but loopback.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

const CLIENTS = ["@anthropic-ai/claude-code@2.1.358", "@openai/codex@0.177.3", "@google/gemini-cli@0.72.0"];
const folder = resolve(process.env.HOLDALL_TEST_AGENTS || join(homedir(), ".cache", "holdall", "agents"));

function run(command, args, env) {
  const { status, error } = spawnSync(command, args, { stdio: "inherit", env: { ...process.env, ...env } });
  if (error) throw error;
  if (status !== 0) process.exitCode = 1;
}

if (process.platform !== "linux") throw new Error("This check needs Linux, for its network namespaces.");
mkdirSync(folder, { recursive: true });
run("npm", [
  "install",
  "--prefix",
  folder,
  "--ignore-scripts",
  "--prefer-offline",
  "--no-audit",
  "--no-fund",
  ...CLIENTS,
]);
// No client's install script has run, so Claude Code's program is still in the package for this platform.
const claude = [`linux-${process.arch}`, `linux-${process.arch}-musl`]
  .map((platform) => join(folder, "node_modules", "@anthropic-ai", `claude-code-${platform}`, "claude"))
  .find(existsSync);

const names = process.argv.length > 2 ? process.argv.slice(2) : ["claude", "codex", "gemini"];
for (const name of names) {
  const program = name === "claude" ? claude : join(folder, "node_modules", ".bin", name);
  const vitest = ["node_modules/.bin/vitest", "run", "--config", "test/agents/vitest.config.ts"];
  const isolated = ["--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...vitest];
  run("unshare", isolated, { HOLDALL_TEST_AGENT: program, HOLDALL_TEST_AGENTS: folder });
}
