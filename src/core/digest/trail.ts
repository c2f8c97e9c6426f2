// A brief trail of what was already done.
import { firstWords } from "../../base/text/excerpt.ts";
import { shellCommand, subjectOf, toolName } from "./action.ts";
import type { Line } from "./digest-part.ts";
import type { Gathered, Hidden } from "./gather.ts";

/** A tool used more often than this gets one line with a count, before any of its uses gets its own. */
const COLLAPSE_ABOVE = 2;
const SHORT_OUTCOME = 40;
const ROUGH_LINE_TOKENS = 4;
/** No digest has room for more single uses than this. */
const MOST_USES = 600;

interface Action {
  item: Hidden;
  /** What makes two actions repeats: the tool, or the program that a command runs. */
  kind: string;
  subject(length: number): string;
  /** The action in full. */
  label(length: number): string;
}

function failed({ result }: Hidden): boolean {
  return (
    result !== undefined &&
    (result.failed === true || /^\W{0,12}(error|exception|fail)/i.test(result.text.slice(0, 24)))
  );
}

function outcomeOf(item: Hidden, length: number): string {
  const text = item.result?.text ?? "";
  if (!failed(item) && (!text || text.length > SHORT_OUTCOME)) return "";
  return ` → ${item.result?.failed ? "failed " : ""}${JSON.stringify(firstWords(text, length))}`;
}

function actionOf(item: Hidden): Action | undefined {
  const { piece, by, dropped } = item;
  if (!dropped || by !== "model") return undefined;
  if (piece.kind === "call") {
    const subject = (length: number): string => subjectOf(piece, length);
    // Failures are counted apart, or a count would claim work that was not done.
    const kind = failed(item) ? `${toolName(piece)} failed` : toolName(piece);
    return {
      item,
      kind,
      subject,
      label: (length) => `${toolName(piece)}(${subject(length)})${outcomeOf(item, length)}`,
    };
  }
  // `cd x && sed -i …` is about sed.
  const command =
    piece.kind === "text" ? shellCommand(piece.text)?.replace(/^(#[^\n]*\n\s*|cd \S+ *(&&|;)\s*){1,4}/, "") : undefined;
  const program = command && /^\S{1,40}( -i\b| <<| >|(?<=^(git|npm|pip|cargo|go|docker)) \w+)?/.exec(command)?.[0];
  if (!program) return undefined;
  const line = command.split("\n", 1)[0] ?? "";
  // Commands end with what they act on.
  const subject = (): string => firstWords(line.slice(line.lastIndexOf(" ") + 1), 120);
  return { item, kind: `$ ${program}`, subject, label: (length) => `$ ${firstWords(line, 2 * length)}` };
}

/** `edit ×7: a.ts | b.ts`, with as many of the latest subjects as fit. `actions` is newest first. */
function collapsed(actions: Action[], length: number): string {
  const subjects = new Set<string>();
  let [used, complete] = [0, actions.length <= MOST_USES];
  for (const action of actions.slice(0, MOST_USES)) {
    const subject = action.subject(length / 2);
    if (!subject || subjects.has(subject)) continue;
    used += subject.length;
    complete &&= used <= length || subjects.size === 0;
    if (!complete && subjects.size > 0) break;
    subjects.add(subject);
  }
  const list = [...(complete ? [] : ["…"]), ...[...subjects].reverse()].join(" | ");
  return `${actions[0]?.kind} ×${actions.length}${list && `: ${list}`}`;
}

export interface Trail {
  /** One line for each kind of action, the rarest first, so that a one-off outlasts a loop. */
  outline: Line[];
  /** Single uses of the collapsed kinds, and the model's replies, newest first. */
  details: Line[];
}

/** `share` is the room that the trail is sure to get. Lines are terser when it is small. */
export function trailOf({ hidden, task, refOf }: Gathered, share: number, withRefs: boolean): Trail {
  const length = Math.min(100, Math.max(32, Math.floor(share / 3)));
  const kinds = new Map<string, Action[]>();
  const replies: Action[] = [];
  for (let i = hidden.length - 1; i >= 0; i--) {
    const item = hidden[i] as Hidden;
    const action = actionOf(item);
    if (action && kinds.has(action.kind)) kinds.get(action.kind)?.push(action);
    else if (action) kinds.set(action.kind, [action]);
    else if (item.dropped && item.by === "model" && item.piece.kind === "text" && hidden[i + 1]?.by === "user") {
      const label = (): string => `replied ${JSON.stringify(firstWords(item.piece.text, 2 * length))}`;
      replies.push({ item, kind: "", subject: label, label });
    }
  }

  // The digest stands before the newest user message, so work on that message must not look like older work.
  const spansTurns = hidden.some(({ index, by }) => index < task && by !== "user");
  const lineOf = (action: Action, text = (): string => action.label(length)): Line => {
    const { index, resultIndex } = action.item;
    const notes = (): string =>
      [spansTurns && index > task && "this turn", withRefs && `ref ${refOf(resultIndex ?? index)}`]
        .filter(Boolean)
        .join(", ");
    const write = (): string => `- ${text()}${notes() && ` [${notes()}]`}`;
    return { index, tokens: ROUGH_LINE_TOKENS, write };
  };
  const groups = [...kinds.values()].sort((a, b) => a.length - b.length);
  const repeated = groups.filter((actions) => actions.length > COLLAPSE_ABOVE);
  const singles = groups.filter((actions) => actions.length <= COLLAPSE_ABOVE).flat();
  const redundant = new Map(repeated.map((actions) => [actions[0]?.kind, redundancyTest(actions, length, withRefs)]));
  const uses = [...repeated, replies].flatMap((actions) => actions.slice(0, MOST_USES));
  return {
    outline: [
      ...singles.map((action) => ({ ...lineOf(action), brief: `- ${action.kind}` })),
      ...repeated.map((actions) => ({
        ...lineOf(actions[0] as Action, () => collapsed(actions, 1.5 * length)),
        brief: `- ${actions[0]?.kind} ×${actions.length}`,
      })),
    ],
    details: uses
      .sort((a, b) => b.item.index - a.item.index)
      .slice(0, MOST_USES)
      .map((action) =>
        Object.assign(lineOf(action), { isRedundant: () => redundant.get(action.kind)?.(action) === true }),
      ),
  };
}

/** Tells whether a use, asked about newest first, repeats a newer one or adds nothing to its collapsed line. */
function redundancyTest(actions: Action[], length: number, withRefs: boolean): (action: Action) => boolean {
  const told = new Set(withRefs ? [] : collapsed(actions, 1.5 * length).split(/: | \| /));
  const newest = new Map<string, Action>();
  return (action) => {
    const { item, subject } = action;
    const key = item.piece.text.slice(0, 400);
    if (!newest.has(key)) newest.set(key, action);
    if (newest.get(key) !== action) return true;
    return item.piece.kind === "call" && !outcomeOf(item, length) && told.has(subject(length));
  };
}
