// The events that a digest may quote, as choices in the order in which they happened.
import type { Clip } from "../clips/clip.ts";
import { type Choice, choiceOf, type Selection, written } from "../clips/selection.ts";
import type { Event } from "./events.ts";
import { invocationOf } from "./invocation.ts";

export class Timeline {
  readonly #choices = new Map<Event, Choice>();
  readonly #repeats = new Map<Event, Event>();

  get(event: Event): Choice | undefined {
    return this.#choices.get(event);
  }

  /** An event is only ever written once: if it has a clip already, that one is returned. */
  add(event: Event, clipOf: () => Clip): Choice {
    const choice = this.#choices.get(event) ?? choiceOf(clipOf());
    this.#choices.set(event, choice);
    return choice;
  }

  /** Notes that the line of a later event counts this one too. */
  repeat(event: Event, later: Event): void {
    this.#repeats.set(event, later);
  }

  isListed(event: Event): boolean {
    return this.#choices.get(this.#repeats.get(event) ?? event)?.taken === true;
  }

  /** The lines of the events that were taken. `events` gives their order. */
  lines(events: readonly Event[], selection: Selection): { index: number; text: string }[] {
    /** The tool under which each long header was first written. */
    const headers = new Map<string, string>();
    return events.flatMap((event) => {
      const choice = this.#choices.get(event);
      if (!choice?.taken) return [];
      const text = written(choice);
      if (event.kind !== "action" || !text.includes("\n|")) return { index: event.index, text };
      const lines = text.split("\n").map((line) => {
        if (!selection.hasHeader(line)) return line;
        const first = headers.get(line);
        headers.set(line, first ?? invocationOf(event.piece).tool);
        return first && !hasRival(headers, line) ? `[columns as under ${first} above]` : line;
      });
      return { index: event.index, text: lines.join("\n") };
    });
  }
}

/** Whether the same tool has shown another long header, so that a reference to it would be ambiguous. */
const hasRival = (headers: ReadonlyMap<string, string>, header: string): boolean =>
  [...headers].some(([other, tool]) => other !== header && tool === headers.get(header));
