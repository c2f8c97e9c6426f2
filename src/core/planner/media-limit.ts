// Images are few tokens but many bytes, and providers limit their number. Past a limit, the oldest go in one cut.
import type { SizedPiece } from "../outline/outline.ts";
import type { MediaLoad } from "../tokens/media.ts";
import { editRound } from "./edit.ts";
import type { Job } from "./job.ts";
import { type Draft, nextCut, outlineOf, type Plan, type Round, type Slot, setRounds } from "./plan.ts";
import { fitDigest } from "./room.ts";
import { afterCut, dropped, holdsTask, isUntouchable, neededGroups } from "./round.ts";
import { shortenPiece } from "./shorten.ts";
import { CUT } from "./tuning.ts";

interface Placed extends MediaLoad {
  round: Round;
  slot: Slot;
  piece: SizedPiece;
  position: number;
}

function sumOf(loads: readonly MediaLoad[]): MediaLoad {
  return {
    count: loads.reduce((sum, { count }) => sum + count, 0),
    bytes: loads.reduce((sum, { bytes }) => sum + bytes, 0),
  };
}

/** The files that the plan sends, the newest first. */
function mediaIn(plan: Plan, job: Job): Placed[] {
  const found: Placed[] = [];
  for (const round of plan.rounds)
    for (const slot of round.slots)
      for (const [position, piece] of outlineOf(job, slot).pieces.entries())
        if (piece.files && !slot.edits?.[position]) found.push({ ...piece.files, round, slot, piece, position });
  return found.reverse();
}

const isWithin = (load: MediaLoad, limit: MediaLoad, share = 1): boolean =>
  load.count <= limit.count * share && load.bytes <= limit.bytes * share;

/** The files that must go. The newest stays in any case, and so do those in the user's newest message. */
function surplusOf(plan: Plan, job: Job): Placed[] {
  const limit = job.settings.mediaLimit;
  const media = limit ? mediaIn(plan, job) : [];
  if (!limit || isWithin(sumOf(media), limit)) return [];
  const needed = neededGroups(plan, job);
  const mustStay = (placed: Placed): boolean =>
    placed === media[0] ||
    isUntouchable(plan, job, placed.piece, placed.slot) ||
    (placed.piece.locked === true && (needed.has(placed.round.group) || holdsTask(plan, placed.round)));
  let load = sumOf(media.filter(mustStay));
  return media.filter((placed) => {
    if (mustStay(placed)) return false;
    load = sumOf([load, placed]);
    return !isWithin(load, limit, placed.slot.index >= plan.arrival ? 1 : CUT.kept);
  });
}

export const hasTooMuchMedia = (plan: Plan, job: Job): boolean => surplusOf(plan, job).length > 0;

/** Leaves a stub for each file that must go. One that cannot be edited takes its step with it. */
export function limitMedia(plan: Draft, job: Job): void {
  const surplus = job.settings.mediaLimit ? surplusOf(plan, job) : [];
  if (surplus.length === 0) return;
  const leaving = new Set(surplus.filter(({ piece }) => piece.locked).map(({ round }) => round.group));
  const places = new Set(surplus.map(({ slot, position }) => `${slot.index} ${position}`));
  const stubbed = (round: Round): Round =>
    editRound(job, round, (piece, { index }, position) =>
      places.has(`${index} ${position}`) && !piece.locked
        ? shortenPiece(plan, job, piece, { index, position }, 0)
        : undefined,
    );
  plan.opening = plan.opening.filter(({ group }) => !leaving.has(group)).map(stubbed);
  setRounds(
    plan,
    plan.rounds.map((round) =>
      afterCut(plan, job, leaving.has(round.group) ? dropped(plan, job, round) : stubbed(round)),
    ),
  );
  const allowance = plan.cut?.allowance ?? 0;
  plan.cut = nextCut(plan, "media", allowance);
  if (leaving.size > 0 && allowance === 0) fitDigest(plan, job);
}
