// A marker on a view would never reach the provider, so adapters that pack views mark the framework's own entries afterwards.
import { stringOr } from "../base/json/object.ts";
import { defaultsOf } from "../engine/session/defaults.ts";
import type { AdapterOptions } from "./packer.ts";

/** The name of the model to place markers for, or undefined if `cache` is off. `ownModel` is the framework's name for it. */
export function modelToCacheFor(options: AdapterOptions, ownModel: unknown): string | undefined {
  const defaults = defaultsOf(options.session);
  return (options.cache ?? defaults.cache) ? (options.model ?? defaults.model ?? stringOr(ownModel)) : undefined;
}
