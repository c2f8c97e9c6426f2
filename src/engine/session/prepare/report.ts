import type { Warning } from "../../../base/warnings.ts";
import { refAt } from "../../../core/outline/conversation.ts";
import type { Report } from "../../../core/planner/index.ts";
import type { Passage } from "../../../core/search/passage.ts";
import { decode } from "../../store/codec.ts";
import { scaled } from "./calibration.ts";
import { itemsSaid, noteTokens } from "./note.ts";
import type { MadeCall } from "./steps.ts";

type EntryReport = Report["entries"][number];

export interface SessionReport extends Report {
  /** The passages from memory and documents that the request holds for this turn, for citing. */
  notes: Passage[];
}

export interface Prepared<R> {
  /** The request to send. */
  request: R;
  report: SessionReport;
}

export function summaryFailure(reason: string): Warning {
  return { code: "SUMMARY_FAILED", message: `The summary was not updated, so the digest serves. ${reason}` };
}

/** `failure` says why the summary that this call waited for was not written. */
export function sessionReport(made: MadeCall, cutReason?: string, failure?: string): SessionReport {
  const { log, read, wanted, call, notes, job, calibration } = made;
  const counted = call.report(cutReason, noteTokens(job.conversation, notes, call.plan.turns.at(-1) ?? -1));
  const report = scaled(counted, calibration.scale, job.settings.budget);
  const said = itemsSaid(notes);
  const warnings = [...read.warnings, ...report.warnings, ...wanted.warnings, ...calibration.warnings];
  if (wanted.items.some(({ key }) => !said.has(key)))
    warnings.push({
      code: "NOTE_DROPPED",
      message: "Sections and retrieved text were left out: the newest message needs the room.",
    });
  const fault = failure ?? (log.row?.summary_error && decode<string>(log.row.summary_error));
  if (fault) warnings.push(summaryFailure(fault));
  const fates = report.entries.map((entry, index): EntryReport => {
    if (entry.fate !== "kept" || !read.struck?.indexes.has(index)) return entry;
    return { ...entry, fate: "shortened", ref: refAt(job.conversation, index) };
  });
  const entries = read.places?.map((place) => fates[place] as EntryReport) ?? fates;
  const { profile = [], passages = [] } = wanted.retrieved ?? {};
  const sent = [
    ...profile.filter(({ id }) => said.has(`profile ${id}`)),
    ...passages.filter(({ id }) => said.has(`passage ${id}`)),
  ];
  return {
    ...report,
    entries,
    warnings,
    notes: sent.map(({ at = 0, supersededAt, ...passage }) => ({
      ...passage,
      at: new Date(at),
      ...(supersededAt !== undefined && { supersededAt: new Date(supersededAt) }),
    })),
  };
}
