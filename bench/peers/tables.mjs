import { percent, ratio } from "../harness/measure.mjs";

const rowsOf = (byPolicy, row) => Object.fromEntries(Object.entries(byPolicy).map(([name, one]) => [name, row(one)]));

export const qualityTable = (scores) =>
  rowsOf(scores, (score) => ({
    over: score.over,
    refused: score.refused,
    invalid: score.invalid,
    "task %": percent(score.taskKept, score.calls),
    "newest %": percent(score.newestKept, score.calls),
    "backed %": percent(score.backed, score.backable),
    "served %": percent(score.served, score.actions),
    "cached %": percent(score.cached, score.tokens),
    "cost / everything": ratio(score.cost, scores.everything.cost),
    ...(scores.handWritten && { "cost / handWritten": ratio(score.cost, scores.handWritten.cost) }),
  }));

export const speedTable = (times) =>
  rowsOf(times, (time) => ({
    "cold ms": ratio(time.cold, 1),
    "median ms": ratio(time.median, 1),
    "mean ms": ratio(time.mean, 1),
    ...(times.holdall && {
      "cold / holdall": ratio(time.cold, times.holdall.cold),
      "median / holdall": ratio(time.median, times.holdall.median),
      "mean / holdall": ratio(time.mean, times.holdall.mean),
    }),
    turns: time.turns,
    cuts: time.cuts,
    "peak MB": Math.round(time.peak),
    "held MB": Number(time.held.toFixed(1)),
  }));
