// Where each of a command's requests goes. The rule is: where it would have gone without Holdall.
import type { IncomingHttpHeaders } from "node:http";
import type { FindUpstream } from "../proxy/server.ts";
import { upstreamOf } from "../proxy/upstream.ts";
import { type Agent, APIS, type Api, type Setup } from "./agents/agent.ts";

/** A path on the proxy, and the base URL that it stands for. */
interface Mount {
  path: string;
  baseFor(headers: IncomingHttpHeaders): URL;
}

const API_NAMES = Object.keys(APIS) as Api[];
/** For an agent whose own upstream is not that of the programs that it starts. */
const AGENT_PATH = "/agent/v1";

export const pathOf = ({ api, ignoresVariable }: Agent): string => (ignoresVariable ? AGENT_PATH : APIS[api].path);

/** `--upstream` may name just the host, as it does for `serve`. */
function baseAt(upstream: URL, api: Api): URL {
  const needsVersion = api === "openai" && !/\/v\d/.test(upstream.pathname);
  return needsVersion ? new URL(`${upstream.href.replace(/\/+$/, "")}/v1`) : upstream;
}

/** The agent's own mount comes first, and then that of each API's variable. */
export function mountsOf(env: NodeJS.ProcessEnv, upstream: URL | undefined, agent?: Agent, setup?: Setup): Mount[] {
  function mountOf(api: Api, path: string, isAgents: boolean): Mount {
    const { variable, provider } = APIS[api];
    const own = isAgents ? setup : undefined;
    const inEnvironment = isAgents && agent?.ignoresVariable ? undefined : env[variable]?.trim();
    const { url, source } = own?.base ?? { url: inEnvironment, source: variable };
    // With an agent, --upstream is that agent's. A program that it starts must not send another key there.
    const isOverridden = upstream && (isAgents || !agent);
    const base = isOverridden ? baseAt(upstream, api) : url ? upstreamOf(url, source) : undefined;
    return { path, baseFor: (headers) => base ?? own?.providerFor?.(headers) ?? new URL(provider) };
  }
  const own = agent ? [mountOf(agent.api, pathOf(agent), true)] : [];
  const others = API_NAMES.filter((api) => APIS[api].path !== own[0]?.path);
  return [...own, ...others.map((api) => mountOf(api, APIS[api].path, false))];
}

/**
 * An agent's programs get no variable that the agent does not need and the user has not set. It would outrank the base
 * URL in such a program's .env file, and send the key beside that URL to the provider.
 */
export function redirectedVariables(
  env: NodeJS.ProcessEnv,
  agent: Agent | undefined,
  address: (path: string) => string,
): NodeJS.ProcessEnv {
  const needed = Object.values(APIS).filter(({ variable, path }) => !agent || pathOf(agent) === path || env[variable]);
  return Object.fromEntries(needed.map(({ variable, path }) => [variable, address(path)]));
}

/** Every mount lies under `root`, which other users of the machine cannot guess. */
export function upstreamFinder(root: string, mounts: readonly Mount[]): FindUpstream {
  return (url, headers) => {
    const mount = mounts.find(({ path }) => `${url.pathname}/`.startsWith(`${root}${path}/`));
    if (!mount) return undefined;
    const rest = new URL(url);
    rest.pathname = url.pathname.slice(root.length + mount.path.length);
    return { base: mount.baseFor(headers), url: rest };
  };
}
