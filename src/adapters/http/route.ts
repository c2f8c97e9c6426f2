import { FORMATS, type Format, wireOf } from "../../core/formats/index.ts";

/** A call that generates from a history. */
export interface Route {
  format: Format;
  /** The model's name, where the path holds it. */
  model?: string | undefined;
}

export function routeOf(method: string, path: string): Route | undefined {
  if (method.toUpperCase() !== "POST") return undefined;
  for (const format of FORMATS) {
    const match = wireOf(format).endpoint?.path.exec(path);
    if (match) return { format, model: match[1] };
  }
  return undefined;
}
