// How programs say that something went wrong. These words only choose which lines are quoted, and never stand in for them.

const FAILURE =
  /error\b|exception\b|\b(errors|fail(ed|ures?|ing|s)?|traceback|panic(ked)?|fatal|denied|declined|refused|rejected|timed out|timeout|killed|aborted|cancell?ed|segmentation fault|not ok|not found|no such|cannot|could not|unable to|forbidden|unauthori[sz]ed)\b|(exit|exited|return)\D{0,16}[1-9]|[✗✘✖×] /i;
const NO_FAILURE =
  /\b(no|0|zero|without) (errors?|fail\w*)|(errors?|fail\w*)\W{1,4}(0|null|none|false)\b|errors?":\s?(\[\]|"")/gi;
/** A line says how it went near its start. */
const MOST_READ = 400;

export function soundsLikeFailure(line: string): boolean {
  const start = line.slice(0, MOST_READ);
  return FAILURE.test(start) && FAILURE.test(start.replace(NO_FAILURE, ""));
}
