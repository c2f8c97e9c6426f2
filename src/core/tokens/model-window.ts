import { calcPrice } from "@pydantic/genai-prices";
import { LRUCache } from "lru-cache";

export interface ModelWindow {
  /** Input and output together. */
  window: number;
  /** The most input that the provider accepts, which can be less. */
  inputCap: number;
}

/** Windows that the catalogue lacks. */
const MORE_WINDOWS: [RegExp, number][] = [
  [/^gemini-(1\.5|2\.[05]|3(\.\d)?)-(pro|flash)(?!.*(image|tts|audio|live))/, 1_048_576],
  // The smallest window of any model in these lines.
  [/^claude-(opus|sonnet|haiku|fable|mythos)-\d/, 200_000],
];

/** OpenAI's reasoning models reserve 128,000 tokens of their window for output. */
const OUTPUT_RESERVES: [RegExp, number][] = [
  [/^gpt-5-pro/, 272_000],
  [/^gpt-[5-9](?!.*chat)/, 128_000],
];

const known = new LRUCache<string, ModelWindow>({ max: 256 });

/** The vendor's own name for a model that a gateway or cloud has renamed or the user has fine-tuned. */
export function vendorName(model: string): string {
  const name = model
    .toLowerCase()
    .replace(/^ft:([^:]+).*/, "$1")
    .replace(/^.*\/|^([a-z]+\.)?anthropic\./, "");
  return name.startsWith("claude") ? name.replaceAll(".", "-").replace(/-v\d+(:\d+)?$|@.*/, "") : name;
}

export function modelWindow(model: string): ModelWindow | undefined {
  const remembered = known.get(model);
  if (remembered) return remembered;
  const name = vendorName(model);
  const lookUp = (table: [RegExp, number][]): number | undefined => table.find(([pattern]) => pattern.test(name))?.[1];
  const window = calcPrice({}, name)?.model.context_window ?? lookUp(MORE_WINDOWS);
  if (!window) return undefined;
  const reserve = lookUp(OUTPUT_RESERVES) ?? 0;
  const found = { window, inputCap: window > reserve ? window - reserve : window };
  known.set(model, found);
  return found;
}
