// The events that a digest may quote, as choices in the order in which they happened.
import type { Clip } from "../clips/clip.ts";
import { type Choice, choiceOf, written } from "../clips/selection.ts";
import type { Event } from "./events.ts";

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
  lines(events: readonly Event[]): { index: number; text: string }[] {
    return events.flatMap((event) => {
      const choice = this.#choices.get(event);
      return choice?.taken ? { index: event.index, text: written(choice) } : [];
    });
  }
}
