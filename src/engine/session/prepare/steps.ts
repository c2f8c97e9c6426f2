// What each step of `prepare` knows of a call: once it is read, while its notes are gathered, and once it is decided.

import type { Warning } from "../../../base/warnings.ts";
import type { Conversation } from "../../../core/outline/conversation.ts";
import type { Call, CallTime, Job } from "../../../core/planner/index.ts";
import type { Log, LoggedCall } from "../../log/log.ts";
import type { NoteItem, Retrieved, StoredNote, StoredPassage } from "../../log/records.ts";
import type { FactRecord } from "../../memory/fact.ts";
import type { Services } from "../services.ts";
import type { Calibration } from "./calibration.ts";
import type { PrepareOptions } from "./options.ts";
import type { ReadRequest } from "./read-request.ts";

export interface Sent {
  record: LoggedCall;
  call: Call;
  /** The pins in its system prompt. */
  pins: string[];
  notes: StoredNote[];
  retrieved: Retrieved | undefined;
  /** The passages that were retrieved for any of those notes. */
  quoted: StoredPassage[];
}

export interface Earlier {
  /** The latest call on this branch. */
  last: Sent | undefined;
  /** The latest that this call can go on from: the model answered it, or this is a retry. */
  base: Sent | undefined;
  /** Calls after `base` were passed over, because they had cut for a much smaller budget. */
  hasMoreRoom: boolean;
  /** What came before this call's entries was sent with another system prompt or tools, or in a way that is no longer known. */
  prefixChanged: boolean;
}

/** `job` has the budget as the caller set it. */
export interface ReadCall extends Earlier {
  log: Log;
  options: PrepareOptions;
  read: ReadRequest;
  job: Job;
  time: CallTime;
}

export interface Turn extends Services, ReadCall {
  conversation: Conversation;
  /** The index of the newest user message. */
  task: number;
  /** What the system prompt and tools leave of the budget. */
  room: number;
  /** What the last call's notes said. */
  said: ReadonlyMap<string, NoteItem>;
  warnings: Warning[];
}

/** What this call should carry besides the history. */
export interface Wanted {
  pins: string[];
  /** The facts that the model gets, and that may be a shared scope's. */
  shown: { id: string }[];
  items: NoteItem[];
  /** Facts that are over. An earlier note may have offered them. */
  ended: readonly FactRecord[];
  /** An earlier note quotes what this call must not send. */
  quotesRemoved: boolean;
  retrieved: Retrieved | undefined;
  warnings: Warning[];
}

export interface Decision {
  call: Call;
  opensEpoch: boolean;
  pins: string[];
  /** All that are sent, and the one that this call added. */
  notes: StoredNote[];
  note: StoredNote | undefined;
}

export type MadeCall = ReadCall & Decision & { wanted: Wanted; calibration: Calibration };
