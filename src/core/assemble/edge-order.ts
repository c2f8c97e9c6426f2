/** Puts the best first, the second best last and the weakest in the middle, where models attend least. */
export function edgeOrder<T>(bestFirst: readonly T[]): T[] {
  return [...bestFirst.filter((_, i) => i % 2 === 0), ...bestFirst.filter((_, i) => i % 2 === 1).reverse()];
}
