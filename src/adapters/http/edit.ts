// From the body of a request to the text to send. Its output is plain data, so it can run in another process.

import { HoldallError } from "../../base/errors.ts";
import { parseExact, stringifyExact } from "../../base/json/exact.ts";
import { dig, isObject, type JsonObject, objectsIn, stringOr } from "../../base/json/object.ts";
import { notify, printFault } from "../../base/observers.ts";
import { hashText } from "../../base/text/hash.ts";
import type { Warning } from "../../base/warnings.ts";
import { endpointOf, type Format, readPieces, wireOf } from "../../core/formats/index.ts";
import { CARRIER, NO_LIMIT } from "../../core/options/budget.ts";
import { pack } from "../../core/pack/pack.ts";
import type { Holder } from "../../core/planner/index.ts";
import { cutShortWarning } from "../../core/tokens/cut-short.ts";
import { type MediaLoad, mediaLoadOf } from "../../core/tokens/media.ts";
import type { CallMark } from "../../engine/session/call-mark.ts";
import { type AdapterOptions, packFor, sourceOf } from "../packer.ts";
import { type Comparison, compareRequests } from "./comparison.ts";
import { INPUT_SHARE, type LearnedLimits, type SentSize } from "./learned-limits.ts";
import { type Route, SIGNED_ADVICE } from "./route.ts";

/** What a provider's replies have shown. */
export interface Lessons {
  /** By model and output limit. */
  limits: Map<string, LearnedLimits>;
  /** Hashes of the signatures that it refused, which the caller will go on sending. */
  invalidThinking: Set<number>;
}

/** One try at a request. A retry knows more than the first. */
export interface Attempt {
  route: Route;
  /** Whose last request this one goes on from, whatever the budget or the tools are now. */
  holder: Holder;
  lessons: Lessons;
  /** Treats all the thinking in the request as invalid. */
  dropThinking: boolean;
}

/** How to pack a client's request for a summary. It is planned afresh, and the next request does not go on from it. */
export interface Compaction {
  options: AdapterOptions;
  /** The provider is known to refuse all the thinking in the request. */
  dropThinking: boolean;
  /** Earlier requests were cut, so the provider has never seen this much of the history, and has none of it cached. */
  wasCut: boolean;
}

export interface EditJob extends Attempt {
  /** Gives the request, as `parsedBody` does. It parses only the first time. */
  read(): unknown;
  /** Aborts when the client no longer wants the answer. A session then stops its retrieval and its summary. */
  signal?: AbortSignal | undefined;
  /** The edit gets what it takes to price it. */
  compares?: boolean;
  /** Sees each request that will be packed. Undefined means that it is packed as usual. */
  compactionOf?: (request: JsonObject, usual: AdapterOptions) => Compaction | undefined;
}

export interface Edited<Body> extends SentSize {
  status: "packed" | "unchanged";
  /** Absent when the original is to be sent. */
  body: Body | undefined;
  /** What a learned limit applies to. */
  target: string;
  model: string | undefined;
  before: number;
  comparison: Comparison | undefined;
  cut: boolean;
  cutReason: string | undefined;
  warnings: string[];
  droppedThinking: number[];
  /** Names the call in its session, if it has one. */
  mark: CallMark | undefined;
}

/** `reason` is a code or an error's name. It never holds text from the request. */
export type BodyEdit<Body = string> =
  | Edited<Body>
  | { status: "passed" | "fault"; reason: string; body?: Body | undefined }
  | { status: "refused"; reason: string; message: string; httpStatus: number; body?: undefined };

/** Undefined for a body or an event that is no JSON. */
export function parsedBody(body: string | Uint8Array): unknown {
  try {
    return parseExact(typeof body === "string" ? body : new TextDecoder("utf-8", { fatal: true }).decode(body));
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

function mediaIn(request: JsonObject, format: Format): MediaLoad {
  const wire = wireOf(format);
  const pieces = objectsIn(wire.open(request).entries).flatMap((entry) => readPieces(wire, entry).pieces);
  return mediaLoadOf(pieces.flatMap(({ media, embedded = [] }) => media ?? embedded));
}

/** Why a request cannot be edited. */
const SIGNED = {
  reason: "SIGNED_REQUEST",
  message: `It is already signed for AWS, so it cannot get a session or pins. ${SIGNED_ADVICE}`,
};
const UNREADABLE = {
  reason: "NOT_JSON",
  message: "Its body is not a JSON object in UTF-8, so it cannot get a session or pins.",
};

const NO_BUDGET = { budget: NO_LIMIT, room: NO_LIMIT, budgets: {} };

async function packed(job: EditJob, { onReport, ...usual }: AdapterOptions): Promise<BodyEdit> {
  const { route, lessons } = job;
  const { format } = route;
  const read = job.read();
  const original = isObject(read) ? read : {};
  const obstacle = route.isSigned ? SIGNED : !isObject(read) && UNREADABLE;
  const isOwn = endpointOf(format).isOwnBody?.(original, route.model) !== false;
  // As it came, it would lack the pins, and hold what its session has forgotten.
  if (obstacle && isOwn && (usual.session || usual.pins?.length))
    return { status: "refused", ...obstacle, httpStatus: 400 };
  if (obstacle) return { status: "passed", reason: obstacle.reason };
  if (!isOwn) return { status: "passed", reason: "OTHER_FORMAT" };
  const { serverState, outputLimit } = wireOf(format).open(original);
  if (serverState && !usual.session && !usual.pins?.length) return { status: "passed", reason: "SERVER_STATE" };

  // Some servers count the answer's limit against the window, so each limit has its own budget.
  const target = `${route.model ?? stringOr(original.model).slice(0, 256)} ${outputLimit}`;
  const learned = lessons.limits.get(target) ?? {};
  const named = { ...usual, model: usual.model ?? route.model };
  if (usual.session && job.signal)
    named.signal = usual.signal ? AbortSignal.any([usual.signal, job.signal]) : job.signal;
  const compaction = serverState ? undefined : job.compactionOf?.(original, named);
  const dropThinking = job.dropThinking || compaction?.dropThinking === true;
  // The server holds the history, so there is nothing to cut, but pins and notes must still reach the model.
  const within = (mostTokens: number | undefined): AdapterOptions => {
    const carrier = { [CARRIER]: { mostTokens, mostMedia: learned.media, recovers: true } };
    return serverState ? { ...named, ...NO_BUDGET } : { ...(compaction?.options ?? named), ...carrier };
  };
  const given = within(learned.budget);
  const warnings: Warning[] = learned.cutShort ? [cutShortWarning(learned.cutShort)] : [];
  // A limit that is tried and does not work must not shrink the conversation, so each limit has its own line of requests.
  const holder = compaction ? undefined : JSON.stringify([job.holder, learned.budget, learned.media]);
  const { request, report, mark } = await packFor(original, format, given, { holder }).catch((error: unknown) => {
    if (!(error instanceof HoldallError) || error.code !== "UNKNOWN_MODEL") throw error;
    const unlimited = () => packFor(original, format, within(NO_LIMIT), { holder });
    // The first overflow will show its limit, and a server that cuts prompts silently shows it in its usage.
    const budget = learned.ceiling && Math.floor(learned.ceiling * INPUT_SHARE);
    const limit = budget
      ? `the budget is ${budget}, below where the server cut a prompt short`
      : "no budget applies yet";
    warnings.push({ code: "UNKNOWN_MODEL", message: `The model's window is not known, so ${limit}.` });
    return budget ? packFor(original, format, within(budget), { holder }).catch(unlimited) : unlimited();
  });
  warnings.push(...report.warnings);
  const source = sourceOf(original, given);
  notify("onReport", onReport, { ...report, warnings }, source);

  const { sent, droppedThinking } = withoutInvalidThinking(request, { ...job, dropThinking });
  const body = sent === original ? undefined : stringifyExact(sent);
  const comparison = job.compares ? compareRequests({ original, sent }, format, source.model, report) : undefined;
  if (comparison && compaction?.wasCut) comparison.sent.repeated = 0;
  const codes = [...warnings.map(({ code }) => code), ...(sent === request ? [] : ["THINKING_REMOVED"])];
  return {
    status: body ? "packed" : "unchanged",
    body,
    media: mediaIn(sent, format),
    outputLimit,
    target,
    mark,
    model: source.model,
    before: report.tokens.before,
    after: report.tokens.after,
    comparison,
    cut: report.cut || dropThinking,
    cutReason: report.cutReason,
    warnings: [...new Set(compaction ? [...codes, "CLIENT_COMPACTION"] : codes)],
    droppedThinking,
  };
}

/** A session's request is never sent as it came: it would lack the session's pins, and hold what was forgotten. */
export function failedEdit(error: unknown, hasSession = false): BodyEdit<never> {
  const coded = error instanceof HoldallError ? error : undefined;
  const reason = coded?.code ?? (error instanceof Error ? error.name : "Error");
  const isUnreadable = reason === "INVALID_REQUEST" || reason === "LIMIT_EXCEEDED";
  // The provider is the better judge of a request that Holdall cannot read.
  if (!hasSession && reason !== "BUDGET_TOO_SMALL") return { status: isUnreadable ? "passed" : "fault", reason };
  // Clients retry a 503 by themselves, which after an erasure would store the history again.
  const isFinal = isUnreadable || ["BUDGET_TOO_SMALL", "INVALID_OPTIONS"].includes(reason) || dig(error, "isErasure");
  // The words of any other error may hold a caller's text.
  const message = coded?.message ?? "The session could not be read.";
  return { status: "refused", reason, message, httpStatus: isFinal ? 400 : 503 };
}

/** After a fault, the model must still get the pins of the options. */
function withPinsAlone({ read, route }: EditJob, { pins, model = route.model }: AdapterOptions): string | undefined {
  if (!pins?.length) return undefined;
  try {
    return stringifyExact(pack(read() as object, { format: route.format, model, pins, ...NO_BUDGET }).request);
  } catch {
    return undefined;
  }
}

/** It never rejects. */
export function edit(job: EditJob, options: AdapterOptions, onFault?: (error: unknown) => void): Promise<BodyEdit> {
  return packed(job, options).catch((error: unknown) => {
    const failed = failedEdit(error, Boolean(options.session));
    if (failed.status !== "fault" || job.signal?.aborted) return failed;
    onFault?.(error);
    return { ...failed, body: withPinsAlone(job, options) };
  });
}

/** Edits in this process, so the body is parsed once however often it is tried. */
export function editorOf(original: string | Uint8Array, options: AdapterOptions, signal?: AbortSignal) {
  let request: unknown;
  const read = (): unknown => (request ??= parsedBody(original));
  // Clients hide the headers that tell of a fault, and would take a throw for a lost connection and try again.
  const onFault = (error: unknown): void => printFault(options, "after a fault, the request is sent unpacked", error);
  return {
    edit: (attempt: Attempt): Promise<BodyEdit> => edit({ ...attempt, read, signal }, options, onFault),
    bytesOf: (body: string | Uint8Array = original): number => new Blob([body]).size,
  };
}
