// How an adapter reads the options that a session was made with. The public types leave them out.
import type { PrepareOptions } from "./prepare/options.ts";

const DEFAULTS = Symbol.for("holdall.defaults");

export const carryingDefaults = (defaults: PrepareOptions): object => ({ [DEFAULTS]: defaults });

export const defaultsOf = (session: object | undefined): PrepareOptions =>
  (session as { [DEFAULTS]?: PrepareOptions } | undefined)?.[DEFAULTS] ?? {};
