// The one place where a request gets a price. A cost is in uncached input tokens, so it needs no price in money.
import { LRUCache } from "lru-cache";
import { type ListedTier, listedModel, predecessorsTiers, vendorName } from "./catalogue.ts";

/** What a token costs in a request of more than `above` tokens, as a multiple of a short request's input price. */
export interface Rates {
  above: number;
  input: number;
  read: number;
  write: number;
  hourWrite: number;
  output: number;
}

export interface Prices {
  /** Whose prices these are: the model's own, those of the model before it in its line, or the default. */
  basis: "listed" | "family" | "default";
  /** In ascending order. Past a threshold, the whole request is priced anew. */
  tiers: readonly [Rates, ...Rates[]];
  /** The US dollars of one uncached input token. Only a listed model has it. */
  dollars: number | undefined;
}

/** One call, in tokens. */
export interface Usage {
  /** The whole input, cached or not. */
  tokens: number;
  /** The part that was read from the cache. */
  cached: number;
  /** The part that was written to the cache. Default: all that was not read. */
  written?: number | undefined;
  /** The part of `written` that is kept for an hour. */
  hourWritten?: number | undefined;
  output?: number | undefined;
}

/** The rates that most current models share, with the dearer of the usual prices for a write. */
const DEFAULT_TIER: ListedTier = [0, 1, 0.1, 1.25, 2, 5];

const known = new LRUCache<string, Prices>({ max: 256, memoMethod: (model) => lookUp(vendorName(model)) });

function lookUp(name: string): Prices {
  const listed = listedModel(name)?.tiers;
  const family = listed?.length ? undefined : predecessorsTiers(name);
  const basis = listed?.length ? "listed" : family ? "family" : "default";
  const [first = DEFAULT_TIER, ...later] = family ?? listed ?? [];
  const [, unit] = first;
  const ratesOf = ([above, input, read, write, hourWrite, output]: ListedTier): Rates => ({
    above,
    input: input / unit,
    read: read / unit,
    write: write / unit,
    hourWrite: hourWrite / unit,
    output: output / unit,
  });
  const dollars = basis === "listed" ? unit / 1e6 : undefined;
  return { basis, tiers: [ratesOf(first), ...later.map(ratesOf)], dollars };
}

/** The vendor's list prices. Every model gets some. */
export const pricesOf = (model = ""): Prices => known.memo(model);

export function ratesAt({ tiers }: Prices, tokens: number): Rates {
  return tiers.findLast(({ above }) => tokens > above) ?? tiers[0];
}

export function costOf(prices: Prices, usage: Usage): number {
  const { tokens, cached, written = tokens - cached, hourWritten = 0, output = 0 } = usage;
  const rates = ratesAt(prices, tokens);
  const writing = (written - hourWritten) * rates.write + hourWritten * rates.hourWrite;
  return cached * rates.read + writing + (tokens - cached - written) * rates.input + output * rates.output;
}

/** A model that lacks something makes one call to find it and one to read it. That is a guess, not a measurement. */
const DETOUR = { calls: 2, resultTokens: 1000, outputTokens: 150 };

/** What it costs a model to get back something that was cut from a request of this size. */
export function detourCost(prices: Prices, tokens: number): number {
  const call = { tokens: tokens + DETOUR.resultTokens, cached: tokens, output: DETOUR.outputTokens };
  return DETOUR.calls * costOf(prices, call);
}

const MINUTES = 60_000;

/**
 * After how many idle milliseconds a cached prefix is gone. Claude and Nova keep one for five minutes unless its marker
 * says an hour. The others promise no time, and seldom keep one for longer than an hour.
 */
export function cacheLifetime(model = "", hasHourMarker = false): number {
  return (/claude|amazon\.nova/i.test(model) && !hasHourMarker ? 5 : 60) * MINUTES;
}
