// What the model found out or promised, apart from its routine replies and the announcing of its next call.
import { LRUCache } from "lru-cache";
import type { Clip } from "../clips/clip.ts";
import { shapeOf, tally } from "../clips/readers/lines.ts";
import { sentencesOf } from "../clips/readers/prose.ts";
import { bestFirst, type Choice, choicesIn } from "../clips/selection.ts";
import type { Piece } from "../formats/index.ts";
import { CONCLUSION, NARRATION } from "../outline/conventions.ts";
import type { DigestDraft } from "./draft.ts";
import type { Speech } from "./events.ts";
import { speechClip } from "./lines.ts";
import { LOOK_BACK } from "./tuning.ts";
import { fading } from "./working-set.ts";

const WORTH = { conclusion: 1, toUser: 0.25, other: 0.1 };
const LEAST_SENTENCE = 24;
const MOST_READ = 20_000;

const sentences = new LRUCache<Piece, Clip>({
  maxSize: 8 * 2 ** 20,
  sizeCalculation: (_, { text }) => 500 + 2 * text.length + 8 * Math.min(text.length, MOST_READ),
});

/** A model's message as sentences. Its gaps are only marked, since most of it is left out. */
export function modelChoiceOf(speech: Speech, draft: DigestDraft): Choice {
  const { piece } = speech;
  let body = sentences.get(piece);
  if (!body) {
    body = {
      ...sentencesOf(piece.text.slice(-MOST_READ)),
      gap: () => "… ",
      around: (sent) => sent.trim().replace(/\s+…$/, " …"),
    };
    sentences.set(piece, body);
  }
  return draft.timeline.add(speech, () => speechClip(speech, body, draft));
}

const worths = new WeakMap<Clip, { shape: string; worth: number | undefined }>();

function worthOf(clip: Clip): { shape: string; worth: number | undefined } {
  let known = worths.get(clip);
  if (!known) {
    const { text } = clip;
    const isRoutine = text.length < LEAST_SENTENCE || NARRATION.test(text) || /^\s*```|[?:]\s*$/.test(text);
    known = { shape: shapeOf(text), worth: isRoutine ? 0 : CONCLUSION.test(text) ? WORTH.conclusion : undefined };
    worths.set(clip, known);
  }
  return known;
}

export const isConclusion = ({ clip }: Choice): boolean => worthOf(clip).worth === WORTH.conclusion;

/** The model's sentences that are worth quoting, best first. One that it says again and again is routine. */
export function conclusionsOf(draft: DigestDraft): Choice[] {
  const { events, length } = draft;
  const choices: Choice[] = [];
  let unread = Math.max(LOOK_BACK.least, draft.room * LOOK_BACK.clips) / 2;
  for (let place = events.length - 1; place >= 0 && unread > 0; place--) {
    const [speech, next] = [events[place], events[place + 1]];
    if (speech?.kind !== "speech" || speech.by !== "assistant" || speech.sent !== null) continue;
    unread -= Math.min(speech.piece.text.length, MOST_READ);
    const usual = next?.kind === "speech" && next.by === "user" ? WORTH.toUser : WORTH.other;
    for (const choice of choicesIn(modelChoiceOf(speech, draft))) {
      choice.score = (worthOf(choice.clip).worth ?? usual) * Math.sqrt(fading(length - speech.index));
      if (choice.score > 0) choices.push(choice);
    }
  }
  const shapes = tally(choices.map(({ clip }) => worthOf(clip).shape));
  const said = new Set<string>();
  const firsts = choices.filter((choice) => {
    const { shape } = worthOf(choice.clip);
    choice.score /= shapes.get(shape) ?? 1;
    const isFirst = !said.has(shape);
    said.add(shape);
    return isFirst;
  });
  return bestFirst(firsts);
}
