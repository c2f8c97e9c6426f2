// A cut reads a bounded amount, however long the history. What was said or changed is never passed over, but old reads are.
import { REMINDER_IN_RESULT } from "../outline/conventions.ts";
import type { QuoteSettings } from "./calls.ts";
import { isRead } from "./calls.ts";
import type { Action, Event } from "./events.ts";
import { LOOK_BACK } from "./tuning.ts";
import type { WorkingSet } from "./working-set.ts";

export interface LookBack {
  /** Oldest first. */
  events: Event[];
  /** The calls whose results are read for clips, newest first: the latest that were cut, and those on files in use. */
  withClips: Set<Action>;
  /** The events that are searched for names, newest first. They reach further back. */
  withNames: Event[];
  /** The tool of each read that was passed over. */
  passed: string[];
}

/** A file this hot is read however long ago it was shown. */
const HOT_FILE = 0.5;
const LONG_RESULT = 4000;

/** Rules that were read as a file, and what the user typed meanwhile. */
const mayStand = ({ invocation, result }: Action): boolean =>
  invocation.file?.endsWith(".md") === true ||
  result?.piece.text.slice(-100).includes(REMINDER_IN_RESULT.close) === true;

export function lookBack(
  all: readonly Event[],
  { files }: WorkingSet,
  room: number,
  settings: QuoteSettings,
): LookBack {
  const characters = Math.max(LOOK_BACK.least, room * LOOK_BACK.perToken);
  const withClips = new Set<Action>();
  const withNames: Event[] = [];
  const inUse = new Set<string | undefined>();
  const passed: string[] = [];
  // Long results have their own limit, so that they cannot crowd out the short ones of long ago.
  const read = { all: 0, long: 0, short: 0 };
  const events = all.toReversed().filter((event) => {
    const length = event.piece.text.length + ((event.kind === "action" && event.result?.piece.text.length) || 0);
    const pool = length > LONG_RESULT ? "long" : "short";
    const isNear = event.sent !== null || read[pool] < characters;
    if (isNear) withNames.push(event);
    if (event.sent === null) read[pool] += length;
    if (event.kind !== "action" || event.sent !== null) return true;
    const { file, fileName, tool } = event.invocation;
    const hasClips = read.all < characters || (file !== undefined && (files.get(fileName) ?? 0) >= HOT_FILE);
    read.all += length;
    if (hasClips) withClips.add(event);
    if (hasClips && file) inUse.add(file);
    const isKept = isNear || inUse.has(file) || !isRead(event, settings) || mayStand(event);
    if (!isKept) passed.push(tool);
    return isKept;
  });
  return { events: events.reverse(), withClips, withNames, passed };
}
