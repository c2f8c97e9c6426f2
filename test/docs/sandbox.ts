// A scratch clone with its own home, in which a page's addresses lead to mocks.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { AWS_CREDENTIALS } from "../aws-signature.ts";
import { scratchFolder } from "../cli.ts";
import { QUICK_START } from "../machine.ts";
import { PASSWORD } from "../postgres.ts";
import { PAGES } from "./blocks.ts";
import { docsProvider } from "./provider.ts";

const PROVIDERS =
  /https:\/\/(api\.(openai|anthropic)\.com|generativelanguage\.googleapis\.com|[\w.-]+\.amazonaws\.com)|http:\/\/localhost:11434/g;

function scratchClone() {
  const cwd = scratchFolder();
  // Beside its package.json, a script imports the package by its own name, through `exports`.
  for (const name of ["package.json", "README.md", "examples"]) cpSync(name, join(cwd, name), { recursive: true });
  for (const name of ["dist", "node_modules"]) symlinkSync(resolve(name), join(cwd, name));
  for (const name of ["bin", "home", "docs"]) mkdirSync(join(cwd, name));
  // Examples index this folder, and embedding whole pages would take most of the suite's time.
  for (const page of PAGES.filter((page) => dirname(page) === "docs"))
    writeFileSync(join(cwd, page), readFileSync(page, "utf8").slice(0, 300));
  const { bin } = JSON.parse(readFileSync("package.json", "utf8"));
  writeFileSync(join(cwd, "bin/holdall"), `#!/bin/sh\nexec node "${resolve(bin.holdall)}" "$@"\n`, { mode: 0o755 });
  // The only address that it may call is the proxy's, which in turn may call only mocks.
  const agent = `MOCK_ADDRESSES=$(echo "$ANTHROPIC_BASE_URL" | cut -d/ -f3) exec node "${resolve("test/docs/scripted-agent.mjs")}"`;
  writeFileSync(join(cwd, "bin/claude"), `#!/bin/sh\n${agent}\n`, { mode: 0o755 });
  writeFileSync(join(cwd, "refused.log"), "");
  return cwd;
}

export async function openSandbox() {
  const [cwd, provider] = [scratchClone(), await docsProvider()];
  const { origin } = provider;
  const database = process.env.HOLDALL_TEST_POSTGRES_URL?.replace(`:${PASSWORD}`, "");
  // Nothing else is inherited, so that no real key or store is within reach.
  const env = {
    PATH: [join(cwd, "bin"), dirname(process.execPath), process.env.PATH].join(delimiter),
    HOME: join(cwd, "home"),
    HF_HOME: process.env.HF_HOME || join(homedir(), ".cache"),
    NODE_OPTIONS: `${QUICK_START} --import=${new URL("only-mocks.mjs", import.meta.url)}`,
    MOCK_ADDRESSES: [origin, database].flatMap((url) => (url ? new URL(url).host : [])).join(" "),
    REFUSED_LOG: join(cwd, "refused.log"),
    OPENAI_BASE_URL: `${origin}/v1`,
    ANTHROPIC_BASE_URL: origin,
    GOOGLE_GEMINI_BASE_URL: origin,
    ANTHROPIC_BEDROCK_BASE_URL: origin,
    AWS_ENDPOINT_URL: origin,
    AWS_ACCESS_KEY_ID: AWS_CREDENTIALS.accessKeyId,
    AWS_SECRET_ACCESS_KEY: AWS_CREDENTIALS.secretAccessKey,
    AWS_EC2_METADATA_DISABLED: "true",
    OPENAI_API_KEY: "test",
    ANTHROPIC_API_KEY: "test",
    GEMINI_API_KEY: "test",
    PGPASSWORD: PASSWORD,
    OPENAI_AGENTS_DISABLE_TRACING: "1",
    npm_config_update_notifier: "false",
  };
  const sandbox = {
    cwd,
    env,
    provider,
    /** All that the page's examples have printed so far. */
    printed: "",
    refused: () => readFileSync(env.REFUSED_LOG, "utf8"),
    redirect: (text) =>
      text
        .replace(PROVIDERS, origin)
        .replace(/postgres:\/\/[\w@.:/]+/g, () => `${database}?schema=docs_${randomUUID().slice(0, 8)}`)
        .replace("--host 0.0.0.0", "--host 127.0.0.1")
        // A secret that the reader fills in.
        .replace(/(?<=\b[A-Z_]+=)…/g, PASSWORD),
    /** Returns the process, and `done`, which rejects unless it exits with 0. */
    start(script, input = "") {
      const options = { cwd, env, maxBuffer: 2 ** 26 };
      let child;
      const done = new Promise((resolve, reject) => {
        child = execFile("bash", ["--norc", "-euo", "pipefail", "-c", script], options, (error, stdout, stderr) => {
          sandbox.printed += stdout + stderr;
          return error ? reject(error) : resolve();
        });
      });
      onTestFinished(() => void child.kill("SIGKILL"));
      child.stdin.on("error", () => {}).end(input);
      return { child, done };
    },
  };
  return sandbox;
}
