// The three APIs that a command is pointed at. Each has a path of its own on the proxy, so a key goes only to its own upstream.
import type { IncomingHttpHeaders } from "node:http";
import type { FindUpstream } from "../proxy/server.ts";

export type Api = "openai" | "anthropic" | "gemini";

export const APIS: Record<Api, { variable: string; provider: string; path: string }> = {
  // OpenAI's clients expect the version in the base URL. The others add it themselves.
  openai: { variable: "OPENAI_BASE_URL", provider: "https://api.openai.com/v1", path: "/openai/v1" },
  anthropic: { variable: "ANTHROPIC_BASE_URL", provider: "https://api.anthropic.com", path: "/anthropic" },
  gemini: {
    variable: "GOOGLE_GEMINI_BASE_URL",
    provider: "https://generativelanguage.googleapis.com",
    path: "/gemini",
  },
};

/** A path on the proxy, and the base URL that it stands for. */
export interface Mount {
  path: string;
  baseFor(headers: IncomingHttpHeaders): URL;
}

/** `--upstream` may name just the host, as it does for `serve`. */
export function baseAt(upstream: URL, api: Api): URL {
  const needsVersion = api === "openai" && !/\/v\d/.test(upstream.pathname);
  return needsVersion ? new URL(`${upstream.href.replace(/\/+$/, "")}/v1`) : upstream;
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
