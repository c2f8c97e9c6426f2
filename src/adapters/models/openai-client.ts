import OpenAI from "openai";
import { HoldallError, invalidOption } from "../../base/errors.ts";

export interface EndpointOptions {
  model: string;
  /** Such as `http://localhost:11434/v1` for Ollama. Default: `OPENAI_BASE_URL`, or else OpenAI. */
  baseURL?: string | undefined;
  /** Default: `OPENAI_API_KEY`, but never for a `baseURL` that was passed here. Local servers need none. */
  apiKey?: string | undefined;
}

const hostOf = (url: string): string => new URL(url).hostname;

export const isOpenAi = (client: OpenAI): boolean => /(^|\.)openai\.(azure\.)?com$/.test(hostOf(client.baseURL));

/** The client adds the organisation, project and custom headers that the environment holds for OpenAI, so none of its own go out. */
function fetchWithKeyAlone(key: string): typeof fetch {
  const headers = { accept: "application/json", "content-type": "application/json", authorization: `Bearer ${key}` };
  return (url, init) => fetch(url, { ...init, headers });
}

export function openAiClient({ model, baseURL, apiKey }: EndpointOptions): OpenAI {
  if (typeof model !== "string" || !model) throw invalidOption("model", model, "a model's name");
  const url = baseURL ?? (process.env.OPENAI_BASE_URL || undefined);
  if (url !== undefined && !(/^https?:\/\//.test(url) && URL.canParse(url)))
    throw invalidOption("baseURL", url, "a URL such as http://localhost:11434/v1");
  // A key for one provider must not reach another.
  const key = apiKey ?? (baseURL === undefined ? process.env.OPENAI_API_KEY : undefined);
  if (!key && url === undefined)
    throw new HoldallError(
      "INVALID_OPTIONS",
      "There is no API key. Set OPENAI_API_KEY, or give the URL of a compatible server.",
    );
  const sentKey = key || "none";
  const isElsewhere = baseURL !== undefined && !/(^|\.)openai\.com$/.test(hostOf(baseURL));
  return new OpenAI({ baseURL: url, apiKey: sentKey, fetch: isElsewhere ? fetchWithKeyAlone(sentKey) : undefined });
}
