import { imageMeta } from "image-meta";
import { leadingBytes } from "./media.ts";

export interface Size {
  width: number;
  height: number;
}

type Level = "low" | "medium" | "high" | "ultra";

export type ImageRule =
  /** Fit within 2048 px, bring the short side to 768, and count 512 px tiles. */
  | { by: "tiles"; base: number; perTile: number }
  /** Count square patches, after shrinking to `maxSide` and `maxPatches`. */
  | { by: "patches"; side: number; maxSide: number; maxPatches: number; perPatch: number }
  /** A price for each resolution setting, whatever the size. */
  | ({ by: "level" } & Record<Level | "usual", number>);

/** Metadata can push a JPEG's size this far into the file. */
const HEADER_BYTES = 512 * 1024;

export function imageSize(data: string | Uint8Array): Size | undefined {
  try {
    const { width, height } = imageMeta(leadingBytes(data, HEADER_BYTES));
    return width > 0 && height > 0 ? { width, height } : undefined;
  } catch {
    return undefined;
  }
}

function tiles({ width, height }: Size): number {
  const scale = Math.min(1, 2048 / Math.max(width, height), 768 / Math.min(width, height));
  const along = (length: number): number => Math.max(1, Math.ceil(Math.round(length * scale) / 512));
  return along(width) * along(height);
}

function patches({ width, height }: Size, side: number, maxSide: number, maxPatches: number): number {
  const [long, short] = [Math.max(width, height), Math.min(width, height)];
  for (let length = Math.min(long, maxSide); ; length = Math.ceil(length / side - 1) * side) {
    const count = Math.ceil(length / side) * Math.ceil(Math.max(1, Math.round((short * length) / long)) / side);
    if (count <= maxPatches) return count;
  }
}

/** An image of unknown size costs the most that the rule allows, short of `UNKNOWN_PATCHES`. */
const UNKNOWN_PATCHES = 8192;
const MOST_TILES = 8;

export function imageCost(rule: ImageRule, size: Size | undefined, detail = ""): number {
  const level = /ultra|low|medium|high/.exec(detail.toLowerCase())?.[0] as Level | undefined;
  switch (rule.by) {
    case "tiles":
      return rule.base + (level === "low" ? 0 : rule.perTile * (size ? tiles(size) : MOST_TILES));
    case "patches": {
      const count = size
        ? patches(size, rule.side, rule.maxSide, rule.maxPatches)
        : Math.min(rule.maxPatches, UNKNOWN_PATCHES);
      return Math.ceil(count * rule.perPatch);
    }
    case "level":
      return rule[level ?? "usual"];
  }
}
