/**
 * The longest rendering that costs at most `tokens`, or the shortest (length 0) when none does.
 * It interpolates, so it counts a few candidates of about the final size and never the whole source.
 */
export function fitToTokens(
  render: (length: number) => string,
  count: (text: string) => number,
  tokens: number,
  maxLength: number,
  charsPerToken = 3,
): string {
  let best = render(0);
  const floor = count(best);
  let [fits, tooLong] = [0, maxLength + 1];
  let length = Math.floor((tokens - floor) * charsPerToken * 0.98);
  for (let attempt = 0; floor < tokens && tooLong - fits > 1 && attempt < 40; attempt++) {
    // Interpolation can stall on uneven text; halving always ends.
    length =
      attempt < 4
        ? Math.max(fits + 1, Math.min(length, tooLong - 1))
        : Math.min((fits + tooLong) >> 1, 2 * fits + 4 * tokens);
    const candidate = render(length);
    const cost = count(candidate);
    if (cost > tokens) tooLong = length;
    else {
      [fits, best] = [length, candidate];
      if (cost >= tokens * 0.95) break;
    }
    length = Math.floor((length * (tokens - floor) * 0.98) / Math.max(1, cost - floor));
  }
  return best;
}

/** The highest limit under which the sizes add up to at most `total`: small pieces stay whole and large ones share alike. */
export function fairShare(sizes: readonly number[], total: number): number {
  let left = total;
  for (const [i, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - i));
    if (size > share) return Math.max(0, share);
    left -= size;
  }
  return Number.POSITIVE_INFINITY;
}
