/** Looked up once: in a loop that sees many kinds of string, the lookup costs more than the work. */
const { charCodeAt } = String.prototype;

/** A quick 53-bit hash that chains through `seed`. Not for security: whoever relies on a match must compare content. */
export function hashText(text: string, seed = 0): number {
  let low = (seed | 0) ^ 0x2545f491;
  let high = Math.floor(seed / 2 ** 32) ^ text.length;
  for (let i = 0, { length } = text; i < length; i++) {
    const unit = charCodeAt.call(text, i);
    low = Math.imul(low ^ unit, 0x01000193);
    high = Math.imul(high + unit, 0x5bd1e995) ^ (high >>> 15);
  }
  low = Math.imul(low ^ (low >>> 16) ^ high, 0x85ebca6b);
  high = Math.imul(high ^ (high >>> 13) ^ low, 0xc2b2ae35);
  return (high >>> 11) * 2 ** 32 + ((low ^ (low >>> 15)) >>> 0);
}
