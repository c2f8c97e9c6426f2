// Decides where an answer goes: to the thread, to an edit that waited for it, or to an aside. An adapter stores each
// answer when it ends, so this also keeps a caller's own append of the same answer from doubling it.

import { type Piece, type Reading, readPieces, wireOf } from "../../core/formats/index.ts";
import type { NewEntry } from "../log/branches.ts";
import { readBackTo, readEntries, STRIDE } from "../log/entries.ts";
import { branchTo, type Link, type Log } from "../log/log.ts";
import type { StoredAnswer } from "../log/records.ts";
import { decodeEntry } from "../store/codec.ts";
import type { CallMark } from "./call-mark.ts";

/** The entry before the stored answer, while that answer still ends the history. */
export function beforeAnswer(log: Log): Link | undefined {
  const { answer } = log.state;
  return answer?.last === log.head.seq ? log.link(answer.after) : undefined;
}

/** The entry that a call's answer is to follow, or nothing if the conversation has gone on without that answer. */
export async function placeOfAnswer(log: Log, mark: CallMark): Promise<Link | undefined> {
  const asked = log.link(mark.entry);
  // Of two answers to the same history, the later is kept.
  if (log.head === asked || beforeAnswer(log) === asked || log.state.edit?.last === asked.seq) return asked;
  const since = branchTo(log.head, asked.length);
  if (since[0]?.parent !== asked || since.some((link) => link.call)) return undefined;
  // The application may have appended a message of the user's while the model was writing.
  const readings = await readEntries(log, since);
  return readings.some(({ role }) => role === "model") ? undefined : log.head;
}

/** The entries from the user's newest message up to `last`. */
const turnUpTo = (log: Log, last: Link): Promise<Reading[]> => readBackTo(log, last, ({ role }) => role === "user");

// Clients respell what they are given: they drop fields and reasoning, trim and join text, and format arguments anew.
const squeezed = (text: string): string => text.replace(/\s+/g, "");
const piecesOf = ({ pieces }: Reading, kind: Piece["kind"]): Piece[] => pieces.filter((piece) => piece.kind === kind);
/** Where a call has no id of its own, its name stands in, and only its arguments tell it from the next. */
const callsOf = (reading: Reading): string[] =>
  piecesOf(reading, "call").map(({ id, name, text }) => `${id} ${id === name ? squeezed(text) : name}`);
const wordsOf = ({ pieces }: Reading): string =>
  pieces.map(({ kind, text }) => (kind === "text" ? squeezed(text) : kind === "media" ? "\0" : "")).join("");
const resultsOf = (reading: Reading): unknown[] => piecesOf(reading, "result").map(({ id }) => id);
const gistOf = (reading: Reading): string =>
  JSON.stringify([reading.role, wordsOf(reading), callsOf(reading), resultsOf(reading)]);

/** Whether the model's entries at the start of `given` share a call with the answer, or say what it says. */
function opensWithAnswer(given: readonly Reading[], answer: readonly Reading[]): boolean {
  const calls = new Set(answer.flatMap(callsOf));
  const openings = new Set<string>();
  let words = "";
  for (const reading of answer) {
    words += wordsOf(reading);
    openings.add(words);
  }
  let said = "";
  for (const reading of given) {
    if (reading.role !== "model" || (calls.size === 0 && said.length > words.length)) return false;
    const itsCalls = callsOf(reading);
    if (itsCalls.some((call) => calls.has(call))) return true;
    said += wordsOf(reading);
    if (itsCalls.length === 0 && openings.has(said)) return true;
  }
  return false;
}

/**
 * Whether `given` says in another spelling all that the entries which are `left`, the latest first, say. It may also
 * put a late result among them. A user's own message that differs at all is an edit.
 */
export async function isRespelling(log: Log, left: readonly Link[], given: readonly Reading[]): Promise<boolean> {
  if (left.length === 0 || left.length > STRIDE || !given[0] || given[0].role === "user") return false;
  const stored = await readEntries(log, left.toReversed());
  if (stored.every(({ role }) => role === "model") && opensWithAnswer(given, stored)) return true;
  const unsaid = stored.map(gistOf);
  for (const reading of given) if (gistOf(reading) === unsaid[0]) unsaid.shift();
  return unsaid.length === 0;
}

export interface Place {
  /** How many of the given entries are in the history already, and are left out. */
  skipped: number;
  /** The entry that the rest follow. Default: the head. */
  from?: Link;
  /** They open with the stored answer, and the caller's spelling takes its place. */
  respells?: boolean;
  /** Nothing follows the answer among them. */
  isAllAnswer?: boolean;
  isAside?: boolean;
}

/** What a caller's append repeats of the run that an adapter has just stored. */
async function repeatOfRun(log: Log, given: Reading[], { after, last }: StoredAnswer): Promise<Place> {
  // A user may well say the same thing twice.
  if (after === last || given.every(({ role }) => role === "user")) return { skipped: 0 };

  const from = log.link(after);
  const answer = await readEntries(log, branchTo(log.link(last), from.length));
  const earlier = new Set((await turnUpTo(log, from)).map(gistOf));
  const firstNew = given.findIndex((reading) => !earlier.has(gistOf(reading)));
  for (let skipped = firstNew < 0 ? given.length - 1 : firstNew; skipped >= 0; skipped--) {
    const opensOutput = given[skipped - 1]?.role !== "model";
    const rest = opensOutput ? given.slice(skipped) : [];
    if (opensWithAnswer(rest, answer))
      return { skipped, from, respells: true, isAllAnswer: rest.every(({ role }) => role === "model") };
  }

  // A caller may append the run's earlier entries one by one.
  return { skipped: firstNew < 0 && !answersCallIn(answer, given) ? given.length : 0 };
}

function answersCallIn(asking: readonly Reading[], given: readonly Reading[]): boolean {
  const open = new Set<unknown>(asking.flatMap((reading) => piecesOf(reading, "call").map(({ id }) => id)));
  return given.flatMap(resultsOf).some((id) => open.has(id));
}

/** Where a caller's own entries go. Only a reply goes to an edit or an aside: anything else belongs to the thread. */
export async function placeOfEntries(log: Log, entries: readonly NewEntry[]): Promise<Place> {
  const { rewound, aside, edit, answer } = log.state;
  if (rewound !== undefined) return { skipped: 0, from: log.link(rewound) };
  if (!aside && !edit && !beforeAnswer(log)) return { skipped: 0 };
  const given = entries.map(({ body }, i) => readPieces(wireOf(log.format), decodeEntry(body), `entries[${i}]`));
  const repliesTo = async ({ after, last }: StoredAnswer): Promise<boolean> =>
    given[0]?.role === "tool"
      ? answersCallIn(await turnUpTo(log, log.link(last)), given.slice(0, 1))
      : given[0]?.role === "model" && after === last;

  const ofThread = answer && beforeAnswer(log) ? await repeatOfRun(log, given, answer) : { skipped: 0 };
  if (aside && !ofThread.respells) {
    const repeat = await repeatOfRun(log, given, aside);
    if (repeat.respells || (await repliesTo(aside))) return { from: log.link(aside.last), ...repeat, isAside: true };
  }
  const isForEdit = edit && (await repliesTo({ after: edit.last, last: edit.last }));
  return isForEdit ? { skipped: 0, from: log.link(edit.last) } : ofThread;
}
