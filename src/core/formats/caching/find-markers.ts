import { isObject } from "../../../base/json/object.ts";
import { MARKERS, PROVIDER_MARKERS } from "../cache-markers.ts";

/** The fields that lead to further holders of markers. A call's arguments and a tool's schema are the caller's data. */
const NESTED = ["content", "output", "value", "source", "tool", "definition", "metadata", "extras", "providerData"];

/** The settings of each marker in an entry, a tool, a block or a list of them. A holder with several spellings has one. */
export function markersIn(value: unknown): unknown[] {
  if (Array.isArray(value)) return value.flatMap(markersIn);
  if (!isObject(value)) return [];
  const providers = isObject(value.providerOptions) ? Object.values(value.providerOptions).filter(isObject) : [];
  const own = [
    ...[...MARKERS, "cachePoint"].map((key) => value[key]),
    ...providers.flatMap((options) => PROVIDER_MARKERS.map((key) => options[key])),
  ].find(isObject);
  const nested = value.type === "json" ? [] : NESTED.flatMap((key) => markersIn(value[key]));
  return own ? [...nested, own] : nested;
}
