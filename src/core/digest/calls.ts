// The calls of a history as lines that a digest may take, each over the clips of its result that are still current.
import { addTo } from "../../base/lists.ts";
import type { Clip, Reader } from "../clips/clip.ts";
import { readingOf } from "../clips/read.ts";
import { source } from "../clips/readers/source.ts";
import type { Choice } from "../clips/selection.ts";
import type { Action, Event } from "./events.ts";
import { type FileView, isSameFile, viewsOf } from "./file-views.ts";
import { baseName } from "./invocation.ts";
import { actionClip, labelledClip, type Refs } from "./lines.ts";
import { outcomeOf, saysUnchanged } from "./outcome.ts";
import type { Timeline } from "./timeline.ts";

/** The caller's rule for one of their tools. It outranks the conventions. */
export interface ToolRule {
  /** The tool's latest step, or all its steps, stay whole through every cut. */
  keep?: "latest" | "all" | undefined;
  /** Shortens one of its results to about `tokens`, in place of Holdall's readers. Pass the same function each time. */
  shorten?: ((text: string, tokens: number) => string) | undefined;
  /** Whether its calls change anything. A digest lists every call that may have, and may only count the reads. */
  effect?: "read" | "write" | undefined;
}

export interface QuoteSettings {
  recallTool: string | undefined;
  /** The index of the user's newest message, or -1, and whether that is sent after the digest. */
  request: { index: number; follows: boolean };
  toolRules: { get(tool: string): ToolRule | undefined; replacesConventions(tool: string): boolean };
}

/** What is being quoted, and within what. */
export interface Quoting extends Refs, QuoteSettings {
  events: readonly Event[];
  /** The length of the history. */
  length: number;
  /** The tokens that the parts share. */
  room: number;
  timeline: Timeline;
}

/** The clips of one text, with what they are ranked by. */
export interface Source extends Pick<Reader, "unit" | "weight"> {
  root: Choice;
  index: number;
  /** The file whose lines they are. */
  file?: string | undefined;
  action?: Action;
}

/** What a caller's `shorten` may take of a digest for one result. */
const RULED_SHARE = 0.1;
const AS_EDITED = "with the later edits made";

/** The model wrote a long argument itself, and seldom needs it again. */
const ARGUMENT = { unit: "line", weight: "low" } as const;

const filesOf = ({ invocation: { file, edits } }: Action): string[] =>
  edits.length > 1 ? [...new Set(edits.map((edit) => edit.file))] : file ? [file] : [];

export function isRead({ piece, invocation }: Action, { toolRules }: QuoteSettings): boolean {
  const effect = toolRules.get(piece.name ?? "")?.effect;
  return effect ? effect === "read" : invocation.isRead;
}

/** Nothing is read until its line is asked for, since most of a long history never gets one. */
export class Calls {
  /** Oldest first. */
  readonly all: Action[];
  readonly #draft: Quoting;
  readonly #byKey = new Map<string, Action[]>();
  readonly #byName = new Map<string, Action[]>();
  readonly #files = new Map<string, ReturnType<typeof viewsOf>>();
  readonly #sources = new Map<Action, Source[]>();

  constructor(draft: Quoting) {
    this.#draft = draft;
    this.all = draft.events.filter((event) => event.kind === "action");
    for (const action of this.all) {
      addTo(this.#byKey, action.invocation.key, action);
      for (const name of new Set(filesOf(action).map(baseName))) addTo(this.#byName, name, action);
    }
  }

  /** The same call, each time that it was made. */
  sameAs({ invocation }: Action): readonly Action[] {
    return this.#byKey.get(invocation.key) ?? [];
  }

  #onFile(file: string): Action[] {
    return (
      this.#byName.get(baseName(file))?.filter((action) => filesOf(action).some((each) => isSameFile(each, file))) ?? []
    );
  }

  #viewsOf(action: Action): { views: FileView[]; isTold: boolean } {
    const files = filesOf(action).map((each) => {
      const known = this.#files.get(each) ?? viewsOf(each, this.#onFile(each), this.#draft.length);
      this.#files.set(each, known);
      return { ...known, each };
    });
    const views = files.flatMap(({ views, each }) =>
      views.flatMap((view) =>
        view.action !== action ? [] : files.length > 1 ? { ...view, key: `${view.key} of ${each}` } : view,
      ),
    );
    return { views: views.reverse(), isTold: files.some(({ told }) => told.has(action)) };
  }

  /** Whether a later result of the same call stands in for this one. */
  isSuperseded(action: Action): boolean {
    const standsIn = (later: Action): boolean =>
      outcomeOf(later)?.mayHaveFailed === false && typeof later.result?.sent !== "string" && !saysUnchanged(later);
    return this.sameAs(action).findLast((later) => later === action || standsIn(later)) !== action;
  }

  #remarksOn(action: Action, views: readonly FileView[], isTold: boolean): string[] {
    const { origin, edits } = action.invocation;
    const isLaterEdit = ({ invocation, index }: Action): boolean => index > action.index && invocation.edits.length > 0;
    const times = this.#draft.timeline.timesOf(action);
    return [
      times > 1 &&
        (outcomeOf(action)?.isWhole && edits.length === 0 ? `made ${times} times` : `the last of ${times} such calls`),
      views.some(({ isEdited, key }) => isEdited && key === undefined) && AS_EDITED,
      !isTold && this.#onFile(origin.file ?? "").some(isLaterEdit) && "later calls edit this file",
    ].filter((remark) => remark !== false);
  }

  /** Whether an edit's text shows in no earlier read or write, and so can only be quoted under its own line. */
  hasOwnText(action: Action): boolean {
    return this.#viewsOf(action).views.length > 0;
  }

  /** A call's line. Whether it has clips under it is decided when it is first asked for. */
  lineOf(action: Action, hasClips = false): Choice {
    const { timeline, toolRules, room } = this.#draft;
    const known = timeline.get(action);
    if (known) return known;
    const { origin, file, payloads, edits } = action.invocation;
    const outcome = outcomeOf(action);
    const { views, isTold } = hasClips ? this.#viewsOf(action) : { views: [], isTold: false };
    const isSuperseded = hasClips && this.isSuperseded(action);
    const found =
      hasClips && outcome && !outcome.isWhole && !isTold
        ? readingOf(outcome.body, { ...origin, terse: true })
        : undefined;
    // A call such as `next_page` gives other records each time.
    const reading = isSuperseded && (found?.unit !== "record" || isRead(action, this.#draft)) ? undefined : found;
    const shorten = reading && toolRules.get(action.piece.name ?? "")?.shorten;
    const result = shorten
      ? { text: shorten(action.result?.piece.text ?? "", Math.ceil(room * RULED_SHARE)), salience: 0 }
      : (reading?.root ?? views.find(({ key }) => key === undefined)?.clip);
    const texts = hasClips && !isSuperseded && edits.length === 0 ? payloads : [];
    const others: Clip[] = [
      ...views.flatMap(({ key, clip, isEdited }) =>
        key === undefined ? [] : labelledClip(isEdited ? `${key}, ${AS_EDITED}` : key, clip),
      ),
      ...texts.map((payload) => labelledClip(payload.key, readingOf(payload, { file: "script.sh" }).root)),
    ];
    const remarks = this.#remarksOn(action, views, isTold).join(", ");
    const isShortRead = hasClips && outcome?.isWhole === true && !isSuperseded && isRead(action, this.#draft);
    const identity = outcome?.isWhole ? outcome.identity : undefined;
    const line = timeline.add(action, () => ({
      ...actionClip(action, result, others, remarks, this.#draft),
      identity,
    }));
    const { index } = action;
    this.#sources.set(
      action,
      isShortRead
        ? [{ root: line, unit: identity ? "record" : "line", weight: "high", index, action }]
        : line.parts.map((root, i) => ({
            ...((i === 0 && reading) || (views.length > 0 ? source : ARGUMENT)),
            root,
            index,
            file,
            action,
          })),
    );
    return line;
  }

  /** The texts of a call, as far as they are current. */
  sourcesOf(action: Action): Source[] {
    this.lineOf(action, true);
    return this.#sources.get(action) ?? [];
  }
}
