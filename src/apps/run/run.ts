// `holdall run`: a proxy that lives as long as one command.
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, parse } from "node:path";
import { HoldallError, messageOf } from "../../base/errors.ts";
import { type ProxyOptions, startProxy } from "../proxy/server.ts";
import { type Agent, APIS, type Launch, TOKEN_VARIABLE } from "./agents/agent.ts";
import { claudeCode } from "./agents/claude-code.ts";
import { codex } from "./agents/codex.ts";
import { geminiCli } from "./agents/gemini-cli.ts";
import { runChild } from "./child.ts";
import { mountsOf, pathOf, redirectedVariables, upstreamFinder } from "./mounts.ts";
import { mcpRoute } from "./recall/mcp-route.ts";
import { SeenRequests } from "./recall/seen-requests.ts";
import { Summary } from "./summary.ts";

/** By the name of the command. */
const AGENTS = new Map<string, Agent>([
  ["claude", claudeCode],
  ["codex", codex],
  ["gemini", geminiCli],
]);
const MCP_PATH = "/holdall/mcp";
const WHY_NONE = `The command may not read ${Object.values(APIS)
  .map(({ variable }) => variable)
  .join(", ")}.`;

const newSecret = (): string => randomBytes(16).toString("hex");

/** A company's web proxy cannot reach this machine's loopback, so the command must not send these requests through it. */
function withoutWebProxy(host: string): NodeJS.ProcessEnv {
  const { env } = process;
  if (!Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name))) return {};
  const listed = env.no_proxy || env.NO_PROXY;
  const hosts = listed === "*" ? listed : [listed, host].filter(Boolean).join();
  return { NO_PROXY: hosts, no_proxy: hosts };
}

function removeFolder(folder: string, launch: Launch | undefined): void {
  try {
    launch?.finish?.();
  } catch (cause) {
    const problem = `What the agent saved could not be copied to your home (${messageOf(cause)})`;
    throw new HoldallError("INVALID_OPTIONS", `${problem}. It is still in ${folder}.`, { cause });
  }
  rmSync(folder, { recursive: true, force: true });
}

/** Resolves, when the command and the proxy have ended, with the command's exit code and the summary's lines. */
export async function run(
  command: string,
  args: readonly string[],
  options: Omit<ProxyOptions, "upstream" | "onCall">,
  upstream: URL | undefined,
): Promise<{ exitCode: number; summary: string[] }> {
  const agent = AGENTS.get(parse(command).name);
  const setup = agent?.setUp({ args, env: process.env, cwd: process.cwd(), hasUpstream: upstream !== undefined });
  const root = `/${newSecret()}`;
  const token = newSecret();
  const summary = new Summary();
  const seen = setup && !options.isDryRun ? new SeenRequests(options.maxBodyBytes) : undefined;
  const proxy = await startProxy({
    ...options,
    upstream: upstreamFinder(root, mountsOf(process.env, upstream, agent, setup)),
    ownRoutes: seen && new Map([[MCP_PATH, mcpRoute(seen, token, () => summary.recalls++)]]),
    onAccepted: seen && ((accepted) => seen.add(accepted)),
    onCall: (call) => summary.add(call),
  });

  const address = (path: string): string => proxy.origin + root + path;
  const env = {
    ...process.env,
    ...redirectedVariables(process.env, agent, address),
    ...withoutWebProxy(new URL(proxy.origin).hostname),
    ...(seen && { [TOKEN_VARIABLE]: token }),
  };
  const folder = mkdtempSync(join(tmpdir(), "holdall-run-"));
  let launch: Launch | undefined;
  let exitCode: number;
  try {
    const mcpUrl = seen && proxy.origin + MCP_PATH;
    launch = agent && setup?.launch({ baseUrl: address(pathOf(agent)), mcpUrl, folder });
    exitCode = await runChild(command, launch?.args ?? args, { ...env, ...launch?.env });
  } finally {
    await proxy.stop();
    removeFolder(folder, launch);
  }
  return { exitCode, summary: summary.lines(options.isDryRun, agent?.whyNone ?? WHY_NONE) };
}
