import type { Clip } from "./clip.ts";

/** About the length of all the clips together. It is quick to take, since it writes none of them. */
export const lengthOfClips = ({ text, parts = [] }: Clip): number =>
  parts.reduce((sum, part) => sum + lengthOfClips(part), text.length);
