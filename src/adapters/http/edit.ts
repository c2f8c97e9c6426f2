// From the bytes of a request to the bytes to send. Its output is plain data, so it can run in another process.

import { HoldallError } from "../../base/errors.ts";
import { parseExact, stringifyExact } from "../../base/json/exact.ts";
import { isObject, type JsonObject, objectsIn, stringOr } from "../../base/json/object.ts";
import { notify } from "../../base/observers.ts";
import { hashText } from "../../base/text/hash.ts";
import type { Warning } from "../../base/warnings.ts";
import { endpointOf, wireOf } from "../../core/formats/index.ts";
import type { CallMark } from "../../engine/session/call-mark.ts";
import { type AdapterOptions, packFor, sourceOf } from "../packer.ts";
import { type Reuse, reuseOf } from "./reuse.ts";
import type { Route } from "./route.ts";

/** What a provider's errors have shown. */
export interface Lessons {
  /** By model and output limit. */
  budgets: Map<string, number>;
  /** Hashes of the signatures that it refused, which the caller will go on sending. */
  invalidThinking: Set<number>;
}

/** One try at a request. A retry knows more than the first. */
export interface Attempt {
  route: Route;
  lessons: Lessons;
  /** Treats all the thinking in the request as invalid. */
  dropThinking: boolean;
}

export interface EditJob extends Attempt {
  body: Uint8Array;
  /** Called once the body's bytes and their text are no longer needed. */
  onParsed?: () => void;
  /** Sees a request that will be packed, and returns the options to pack it with. */
  optionsFor?: (request: JsonObject, usual: AdapterOptions) => AdapterOptions;
}

export interface Edited<Body> {
  status: "packed" | "unchanged";
  /** Absent when the original is to be sent. */
  body: Body | undefined;
  /** What a learned budget applies to. */
  target: string;
  model: string | undefined;
  before: number;
  after: number;
  reuse: Reuse;
  cut: boolean;
  cutReason: string | undefined;
  warnings: string[];
  droppedThinking: number[];
  /** Names the call in its session, if it has one. */
  mark: CallMark | undefined;
}

/** `reason` is a code or an error's name. It never holds text from the request. */
export type BodyEdit<Body = Uint8Array> =
  | Edited<Body>
  | { status: "passed" | "fault"; reason: string }
  | { status: "refused"; reason: string; message: string };

function parsed(body: Uint8Array): unknown {
  try {
    return parseExact(new TextDecoder("utf-8", { fatal: true }).decode(body));
  } catch {
    return undefined;
  }
}

/** Removes refused thinking, and returns the hashes of the signatures that `dropThinking` newly removed. */
function withoutInvalidThinking(request: JsonObject, { route, lessons, dropThinking }: EditJob) {
  const droppedThinking: number[] = [];
  if (!dropThinking && lessons.invalidThinking.size === 0) return { sent: request, droppedThinking };
  const wire = wireOf(route.format);
  const entries = objectsIn(wire.open(request).entries);
  const left = endpointOf(route.format).withoutThinking(entries, (signature) => {
    if (typeof signature !== "string") return false;
    if (dropThinking) droppedThinking.push(hashText(signature));
    return dropThinking || lessons.invalidThinking.has(hashText(signature));
  });
  const isWhole = left.length === entries.length && left.every((entry, i) => entry === entries[i]);
  return { sent: isWhole ? request : wire.withEntries(request, left), droppedThinking };
}

async function packed(job: EditJob, { onReport, ...usual }: AdapterOptions): Promise<BodyEdit> {
  const { route, lessons, dropThinking } = job;
  if (route.isSigned) return { status: "passed", reason: "SIGNED_REQUEST" };
  const original = parsed(job.body);
  job.onParsed?.();
  if (!isObject(original)) return { status: "passed", reason: "NOT_JSON" };
  const { format } = route;
  if (endpointOf(format).isOwnBody?.(original, route.model) === false)
    return { status: "passed", reason: "OTHER_FORMAT" };
  if (wireOf(format).open(original).serverState) return { status: "passed", reason: "SERVER_STATE" };

  // Some servers count the answer's limit against the window, so each limit has its own budget.
  const output = original.max_tokens ?? original.max_completion_tokens ?? original.max_output_tokens;
  const target = `${route.model ?? stringOr(original.model).slice(0, 256)} ${Number(output)}`;
  const learned = lessons.budgets.get(target);
  const named = { ...usual, model: usual.model ?? route.model };
  const options = job.optionsFor?.(original, named) ?? named;
  const given = {
    ...options,
    budget: learned ? Math.min(learned, options.budget ?? learned) : options.budget,
  };
  const warnings: Warning[] = [];
  const { request, report, mark } = await packFor(original, format, given).catch((error: unknown) => {
    if (!(error instanceof HoldallError) || error.code !== "UNKNOWN_MODEL") throw error;
    // The first overflow will show its limit.
    warnings.push({ code: error.code, message: "The model's window is not known, so no budget applies yet." });
    return packFor(original, format, { ...given, budget: Number.MAX_SAFE_INTEGER });
  });
  warnings.push(...report.warnings);
  const source = sourceOf(original, given);
  notify("onReport", onReport, { ...report, warnings }, source);

  const { sent, droppedThinking } = withoutInvalidThinking(request, job);
  return {
    status: sent === original ? "unchanged" : "packed",
    body: sent === original ? undefined : new TextEncoder().encode(stringifyExact(sent)),
    target,
    mark,
    model: source.model,
    before: report.tokens.before,
    after: report.tokens.after,
    reuse: reuseOf(original, format, report),
    cut: report.cut || dropThinking,
    cutReason: report.cutReason,
    warnings: [...new Set([...warnings.map(({ code }) => code), ...(sent === request ? [] : ["THINKING_REMOVED"])])],
    droppedThinking,
  };
}

export function failedEdit(error: unknown): BodyEdit<never> {
  if (!(error instanceof HoldallError))
    return { status: "fault", reason: error instanceof Error ? error.name : "Error" };
  if (error.code === "BUDGET_TOO_SMALL") return { status: "refused", reason: error.code, message: error.message };
  // The provider is the better judge of a request that Holdall cannot read.
  return {
    status: error.code === "INVALID_REQUEST" || error.code === "LIMIT_EXCEEDED" ? "passed" : "fault",
    reason: error.code,
  };
}

/** It never rejects: whatever goes wrong, the original can still be sent. */
export function edit(job: EditJob, options: AdapterOptions, onFault?: (error: unknown) => void): Promise<BodyEdit> {
  return packed(job, options).catch((error: unknown) => {
    const failed = failedEdit(error);
    if (failed.status === "fault") onFault?.(error);
    return failed;
  });
}
