// Where a conversation's requests go, and with which key.
import { HoldallError } from "../../../base/errors.ts";
import type { Endpoint } from "../../../core/formats/index.ts";

/** A provider's own variable is read only for its own host, so that a key never reaches a server it was not made for. */
const OWN_KEYS: [host: RegExp, variables: string[]][] = [
  [/^api\.openai\.com$/, ["OPENAI_API_KEY"]],
  [/^api\.anthropic\.com$/, ["ANTHROPIC_API_KEY"]],
  [/^generativelanguage\.googleapis\.com$/, ["GEMINI_API_KEY", "GOOGLE_API_KEY"]],
  [/^bedrock-runtime\.[a-z]{2}(-[a-z]+)+-\d\.amazonaws\.com$/, ["AWS_BEARER_TOKEN_BEDROCK"]],
];

export interface Key {
  /** The environment variable that holds it, or that it would be read from. */
  variable: string;
  value: string | undefined;
}

export function keyFor({ protocol, hostname }: URL, environment: NodeJS.ProcessEnv): Key {
  const own = protocol === "https:" ? OWN_KEYS.find(([host]) => host.test(hostname))?.[1] : undefined;
  const variables = [...(own ?? []), "HOLDALL_API_KEY"];
  const variable = variables.find((name) => environment[name]?.trim()) ?? (variables[0] as string);
  const value = environment[variable]?.trim() || undefined;
  if (value && /[^ -~]/.test(value))
    throw new HoldallError("INVALID_OPTIONS", `${variable} holds a character that no key has. Copy the key again.`);
  return { variable, value };
}

/** `upstream` may be an origin, a base such as `/api/v1`, or the whole address of the route. */
export function urlFor(upstream: URL, endpoint: Endpoint, model: string): URL {
  const base = upstream.pathname.replace(/\/+$/, "");
  const path = endpoint.asking.path(model);
  const url = new URL(upstream.origin);
  if (endpoint.path.test(base)) url.pathname = base;
  else url.pathname = base + (/\/v\d\w*(\/|$)/.test(base) ? path.replace(/^\/v\d\w*/, "") : path);
  return url;
}
