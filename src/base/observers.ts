// An observer only watches. Its fault is printed, and never becomes that of the call which it watches.

/** By the source of the fault. */
const lastPrinted = new WeakMap<object, unknown>();

/** Prints a fault that no caller will see, unless it is the same as the last one from that `source`. */
export function printFault(source: object, consequence: string, error: unknown): void {
  const fault = error instanceof Error ? error.message : error;
  if (!lastPrinted.has(source) || lastPrinted.get(source) !== fault) console.warn(`holdall: ${consequence}.`, error);
  lastPrinted.set(source, fault);
}

/** Calls the caller's `observer`, if there is one. It is not awaited, and a throw or a rejection goes no further. */
export function notify<Given extends unknown[]>(
  name: string,
  observer: ((...given: Given) => unknown) | undefined,
  ...given: Given
): void {
  if (!observer) return;
  (async () => observer(...given))().catch((error: unknown) => printFault(observer, `${name} threw`, error));
}
