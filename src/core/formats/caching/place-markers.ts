// Where `cache` puts markers. They go on the finished request, so they change no decision and no count.
import { dig } from "../../../base/json/object.ts";
import type { Role } from "../piece.ts";
import type { Caching, Ttl } from "./caching.ts";
import { markersIn } from "./find-markers.ts";

/** At Anthropic, Bedrock and OpenAI alike. */
const MOST_MARKERS = 4;

/** A request, with its entries beside it. */
export interface Markable<Request, Entry> {
  request: Request;
  entries: readonly Entry[];
}

export function hasRoomForMarker<Request, Entry>(
  caching: Caching<Request, Entry>,
  { request, entries }: Markable<Request, Entry>,
): boolean {
  const { tools, system } = caching.headOf(request);
  return [...markersIn([tools, system, entries]), caching.automatic(request)].filter(Boolean).length < MOST_MARKERS;
}

/**
 * Adds up to three markers, for as long as the limit allows, and leaves alone a place that the caller has marked:
 * 1. The end of the request, which the next call reads.
 * 2. The end of the system prompt, which outlasts a cut.
 * 3. The end of the last request. A marker looks back only 20 blocks, and a step of many calls is longer.
 */
export function placeMarkers<Request, Entry>(
  caching: Caching<Request, Entry>,
  given: Markable<Request, Entry>,
  roles: readonly Role[],
): Markable<Request, Entry> {
  let { request, entries } = given;
  const automatic = caching.automatic(request);
  const hasRoom = (): boolean => hasRoomForMarker(caching, { request, entries });
  const holders: Role[] = caching.marksAnswers ? ["user", "tool", "model"] : ["user", "tool"];

  /** The provider refuses a short-lived marker ahead of a long-lived one. */
  function ttlBefore(index: number): Ttl {
    const later = [...markersIn(entries.slice(index)), automatic];
    return later.some((marker) => dig(marker, "ttl") === "1h") ? "1h" : undefined;
  }

  /** Marks the last entry before `end` that has one of these roles and can hold a marker. */
  function markLast(end: number, wanted: readonly Role[]): void {
    if (!hasRoom()) return;
    for (let index = end - 1; index >= 0; index--) {
      const entry = entries[index] as Entry;
      if (markersIn(entry).length > 0) return;
      if (!wanted.includes(roles[index] as Role) || !caching.markEntry(entry, undefined)) continue;
      entries = entries.with(index, caching.markEntry(entry, ttlBefore(index)) as Entry);
      return;
    }
  }

  if (!automatic) markLast(entries.length, holders);
  const lead = roles.findIndex((role) => role !== "system");
  if (markersIn([caching.headOf(request).system, entries.slice(0, lead)]).length === 0) {
    if (lead > 0) markLast(lead, ["system"]);
    else if (hasRoom()) request = caching.markHead(request, ttlBefore(0)) ?? request;
  }
  if (caching.needsMarkers) markLast(roles.lastIndexOf("model"), holders);
  return { request, entries };
}
