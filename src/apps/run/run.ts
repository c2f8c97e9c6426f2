// `holdall run`: a proxy that lives as long as one command.
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, parse } from "node:path";
import { HoldallError, messageOf } from "../../base/errors.ts";
import { upstreamOf } from "../cli/proxy-flags.ts";
import { type ProxyOptions, startProxy } from "../proxy/server.ts";
import { priceOf } from "../replay/price.ts";
import { type Agent, type Launch, type Setup, TOKEN_VARIABLE } from "./agents/agent.ts";
import { claudeCode } from "./agents/claude-code.ts";
import { codex } from "./agents/codex.ts";
import { geminiCli } from "./agents/gemini-cli.ts";
import { APIS, type Api, baseAt, type Mount, upstreamFinder } from "./apis.ts";
import { runChild } from "./child.ts";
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
/** For an agent whose own upstream is not that of the programs that it starts. */
const AGENT_PATH = "/agent/v1";
const API_NAMES = Object.keys(APIS) as Api[];
const WHY_NONE = `The command may not read ${API_NAMES.map((api) => APIS[api].variable).join(", ")}.`;

export interface RunOptions {
  proxy: Omit<ProxyOptions, "upstream" | "onCall">;
  upstream: URL | undefined;
  version: string;
}

const pathOf = ({ api, hasOwnAddress }: Agent): string => (hasOwnAddress ? AGENT_PATH : APIS[api].path);
const newSecret = (): string => randomBytes(16).toString("hex");

/** Where each API's variable leads, and where the agent's own requests go. */
function mountsOf(upstream: URL | undefined, agent: Agent | undefined, setup: Setup | undefined): Mount[] {
  function mountOf(api: Api, path: string, own?: Setup): Mount {
    const { variable, provider } = APIS[api];
    const { url, source } = own?.base ?? { url: process.env[variable]?.trim(), source: variable };
    // With an agent, --upstream is that agent's. A program that it starts must not send another provider's key there.
    const isOverridden = upstream && (!agent || agent.api === api);
    const base = isOverridden ? baseAt(upstream, api) : url ? upstreamOf(url, source) : undefined;
    return { path, baseFor: (headers) => base ?? own?.providerFor?.(headers) ?? new URL(provider) };
  }
  const usual = API_NAMES.map((api) => mountOf(api, APIS[api].path));
  // The first mount of a path counts.
  return agent ? [mountOf(agent.api, pathOf(agent), setup), ...usual] : usual;
}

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
  { proxy: options, upstream, version }: RunOptions,
): Promise<{ exitCode: number; summary: string[] }> {
  const agent = AGENTS.get(parse(command).name);
  const setup = agent?.setUp({ args, env: process.env, cwd: process.cwd(), hasUpstream: upstream !== undefined });
  const root = `/${newSecret()}`;
  const token = newSecret();
  const summary = new Summary(priceOf);
  const seen = setup && !options.isDryRun ? new SeenRequests(options.maxBodyBytes) : undefined;
  const onRecall = (): void => void summary.recalls++;
  const proxy = await startProxy({
    ...options,
    upstream: upstreamFinder(root, mountsOf(upstream, agent, setup)),
    ownRoutes: seen && new Map([[MCP_PATH, mcpRoute({ seen, token, version, onRecall })]]),
    onAccepted: seen && ((accepted) => seen.add(accepted)),
    onCall: (call) => summary.add(call),
  });

  const address = (path: string): string => proxy.origin + root + path;
  const env = {
    ...process.env,
    ...Object.fromEntries(API_NAMES.map((api) => [APIS[api].variable, address(APIS[api].path)])),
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
