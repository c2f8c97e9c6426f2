import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { parseEnv } from "node:util";
import { parse } from "jsonc-parser";
import { stringify } from "smol-toml";
import { HoldallError } from "../../../base/errors.ts";
import { dig, stringOr } from "../../../base/json/object.ts";
import { RECALL_TOOL_NAME } from "../../../core/outline/marks.ts";
import { APIS } from "../apis.ts";
import { type Agent, readSettings, SERVER_NAME, type Setup, TOKEN_VARIABLE } from "./agent.ts";
import { type Additions, createOverlay, keepWrites } from "./overlay.ts";

const { variable } = APIS.gemini;

const envFilesIn = (folder: string): string[] => [join(folder, ".gemini", ".env"), join(folder, ".env")];
const andAbove = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [folder, ...andAbove(dirname(folder))];

/** Gemini CLI loads the nearest .env file, for the variables that are not set. Under `run` the base URL always is. */
function baseInEnvFile(cwd: string, home: string): Setup["base"] {
  const file = [...andAbove(cwd), home].flatMap(envFilesIn).find(existsSync);
  const url = file && stringOr(dig(readSettings(file, parseEnv), variable));
  if (!url) return undefined;
  if (envFilesIn(home).includes(file)) return { url, source: `${variable} in ${file}` };
  // A project that was just cloned must not be able to choose where the user's key goes.
  throw new HoldallError(
    "INVALID_OPTIONS",
    `${file} sets ${variable}. If you trust that address, give it as --upstream.`,
  );
}

/** An extension that brings the tool, and a rule that lets the model call it without asking. */
function recallFiles(url: string): Additions {
  const server = { httpUrl: url, headers: { authorization: `Bearer \${${TOKEN_VARIABLE}}` } };
  const extension = { name: "holdall-run", version: "1.0.0", mcpServers: { [SERVER_NAME]: server } };
  // With the lowest priority, any rule of the user's outranks it.
  const rule = { mcpName: SERVER_NAME, toolName: RECALL_TOOL_NAME, decision: "allow", priority: 0 };
  return {
    ".gemini": {
      extensions: { [extension.name]: { "gemini-extension.json": JSON.stringify(extension) } },
      policies: { [`${extension.name}.toml`]: stringify({ rule: [rule] }) },
    },
  };
}

/** With no way of signing in chosen, it takes any base URL for a gateway's, and then refuses the key that it would have used. */
function keyAuth(env: NodeJS.ProcessEnv, folders: readonly string[]): NodeJS.ProcessEnv {
  const settings = folders.map((folder) => readSettings(join(folder, ".gemini", "settings.json"), parse));
  const isChosen =
    settings.some((each) => dig(each, "security", "auth", "selectedType")) ||
    [env.GOOGLE_GENAI_USE_GCA, env.GOOGLE_GENAI_USE_VERTEXAI].includes("true");
  return isChosen || env.GEMINI_CLI_AUTH_OVERRIDE ? {} : { GEMINI_CLI_AUTH_OVERRIDE: "gemini-api-key" };
}

export const geminiCli: Agent = {
  api: "gemini",
  whyNone: "Gemini CLI goes around it after a sign-in with Google, and on Vertex AI. It needs an API key.",

  setUp({ args, env, cwd, hasUpstream }) {
    const home = env.GEMINI_CLI_HOME || homedir();
    const auth = keyAuth(env, [home, cwd]);
    return {
      base: hasUpstream || env[variable] ? undefined : baseInEnvFile(cwd, home),
      launch({ mcpUrl, folder }) {
        // No argument or variable of Gemini CLI's adds an MCP server, so it is shown a home that has one more extension.
        // That takes links, which Windows allows only to some users.
        const managesExtensions = /^extensions?$/.test(args[0] ?? "");
        if (!mcpUrl || managesExtensions || process.platform === "win32") return { args: [...args], env: auth };
        const overlay = join(folder, "home");
        const additions = recallFiles(mcpUrl);
        createOverlay(home, overlay, additions);
        return {
          args: [...args],
          env: { ...auth, GEMINI_CLI_HOME: overlay },
          finish: () => keepWrites(home, overlay, additions),
        };
      },
    };
  },
};
