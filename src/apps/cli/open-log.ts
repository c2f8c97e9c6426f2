import { print, remark } from "./terminal.ts";

/** A reader that has fallen this far behind misses lines, which would otherwise pile up in memory. */
const MOST_UNREAD_BYTES = 2 ** 20;

/** Standard output as a server's log. Other commands end when their reader leaves, but a server has requests to finish. */
export function openLog(): (line: object) => void {
  let isLost = false;
  process.stderr.on("error", () => {});
  process.stdout.removeAllListeners("error").on("error", ({ code }: NodeJS.ErrnoException) => {
    if (!isLost) remark(`holdall: cannot write the log (${code}). Requests are still served.`);
    isLost = true;
  });
  return (line) => {
    if (process.stdout.writableLength < MOST_UNREAD_BYTES) print(JSON.stringify(line));
  };
}
