// LoCoMo as users, each with `sessions` of messages and `questions` whose evidence is a list of `session:position`.
import { readFileSync } from "node:fs";

/** Its questions have no answer in the conversation. */
const ADVERSARIAL = 5;

function userOf({ conversation, qa }) {
  const places = new Map();
  const names = Object.keys(conversation).filter((key) => /^session_\d+$/.test(key));
  const sessions = names.map((name, session) => ({
    // As in "1:56 pm on 8 May, 2023".
    at: new Date(`${conversation[`${name}_date_time`].split(" on ").reverse().join(" ")} UTC`),
    messages: conversation[name].map(({ speaker, dia_id, text, blip_caption }, position) => {
      places.set(dia_id, `${session}:${position}`);
      return {
        role: speaker === conversation.speaker_a ? "user" : "assistant",
        content: `${speaker}: ${text}${blip_caption ? ` [image: ${blip_caption}]` : ""}`,
      };
    }),
  }));
  const questions = qa
    .filter(({ category }) => category !== ADVERSARIAL)
    .map(({ question, evidence }) => ({
      question,
      // An entry may hold several ids, or a malformed one.
      evidence: [...new Set(evidence.join().match(/D\d+:\d+/g))].flatMap((id) => places.get(id) ?? []),
    }));
  return { sessions, questions };
}

export const readLocomo = (path) => JSON.parse(readFileSync(path, "utf8")).map(userOf);
