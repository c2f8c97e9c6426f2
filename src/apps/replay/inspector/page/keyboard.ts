// Lists that Tab passes in one press, and in which the arrow keys move.

const STEPS: Record<string, number> = {
  ArrowDown: 1,
  ArrowRight: 1,
  ArrowUp: -1,
  ArrowLeft: -1,
  End: Number.POSITIVE_INFINITY,
  Home: Number.NEGATIVE_INFINITY,
};

/** Of the items in the container, now and later, only one is a stop for Tab: the one that last had the focus. */
export function oneTabStop(container: HTMLElement, selector: string): void {
  const items = (): HTMLElement[] => [...container.querySelectorAll<HTMLElement>(selector)];
  let stop: HTMLElement | undefined;

  function moveStop(to: HTMLElement | undefined): void {
    stop = to;
    for (const item of items()) item.tabIndex = item === stop ? 0 : -1;
  }

  const keepStop = (): void => moveStop(stop?.isConnected ? stop : items()[0]);
  new MutationObserver(keepStop).observe(container, { childList: true, subtree: true });
  container.addEventListener("focusin", ({ target }) => {
    if ((target as HTMLElement).matches(selector)) moveStop(target as HTMLElement);
  });
  container.addEventListener("keydown", (event) => {
    const step = STEPS[event.key];
    // With Alt or Meta, an arrow is the browser's Back or Forward.
    if (!step || event.altKey || event.metaKey || event.target !== stop) return;
    const visible = items().filter((item) => item.checkVisibility());
    const position = visible.indexOf(stop) + step;
    visible[Math.max(0, Math.min(position, visible.length - 1))]?.focus();
    event.preventDefault();
  });
}
