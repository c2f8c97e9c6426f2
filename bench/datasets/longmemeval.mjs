// LongMemEval in the shape that `readLocomo` gives. Each question has a history, and so a user, of its own.
import { jsonLines } from "./json-lines.mjs";

function userOf({ question, haystack_sessions, haystack_dates }) {
  const sessions = haystack_sessions.map((turns, session) => ({
    // As in "2023/04/30 (Sun) 13:59".
    at: new Date(`${haystack_dates[session].replace(/\(\w+\)/, "")} UTC`),
    messages: turns.map(({ role, content }) => ({ role, content })),
  }));
  const evidence = haystack_sessions.flatMap((turns, session) =>
    turns.flatMap(({ has_answer }, position) => (has_answer ? `${session}:${position}` : [])),
  );
  return { sessions, questions: [{ question, evidence }] };
}

export const readLongMemEval = (path) => jsonLines(path).map(userOf);
