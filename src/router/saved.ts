import { fromBase64, toBase64 } from "@exodus/bytes/base64.js";
import { HoldallError } from "../base/errors.ts";
import { isObject } from "../base/json/object.ts";
import { hashText } from "../base/text/hash.ts";
import type { Embedder } from "../core/search/embedder.ts";
import type { Classifier } from "./classifier.ts";
import type { Settings } from "./decide.ts";
import type { SavedRouter } from "./types.ts";

interface Contents {
  model: Classifier;
  settings: Settings;
}

const FORMAT = "holdall-router";
/**
 * Raise it with any change to the contents, or to how texts become features and scores. Version 1 lacks the fields that
 * `Classifier` has as optional, and without them a router routes as it did when it was saved.
 */
const VERSION = 2;

const bytesAsText = (_key: string, value: unknown): unknown =>
  value instanceof Int8Array ? toBase64(new Uint8Array(value.buffer)) : value;

/** The contents are one string, so a store that reorders keys or rewrites numbers leaves the checksum true. */
export function writeSaved(contents: Contents): SavedRouter {
  const data = JSON.stringify(contents, bytesAsText);
  const saved = { format: FORMAT, version: VERSION, checksum: hashText(data).toString(36), data } as const;
  return saved;
}

function checkSameEmbedder({ meaning }: Classifier, embedder: Embedder | undefined): void {
  if (meaning?.embedder === embedder?.id) return;
  const named = (id: string | undefined): string => (id ? `the embedder ${JSON.stringify(id)}` : "no embedder");
  throw new HoldallError(
    "EMBEDDER_MISMATCH",
    `The router learnt with ${named(meaning?.embedder)}, but is loaded with ${named(embedder?.id)}. Load it as it learnt, or train it again.`,
  );
}

export function readSaved(saved: unknown, embedder: Embedder | undefined): Contents {
  if (!isObject(saved) || saved.format !== FORMAT)
    throw new HoldallError("INVALID_ROUTER", "This is not a saved router. Load the object that saving one gave.");
  const { version, checksum, data } = saved;
  if (typeof version === "number" && version > VERSION)
    throw new HoldallError(
      "ROUTER_TOO_NEW",
      `The router was saved in version ${version} of the format, and this release reads up to version ${VERSION}. Upgrade holdall, or train it again.`,
    );
  if ((version !== 1 && version !== VERSION) || typeof data !== "string" || checksum !== hashText(data).toString(36))
    throw new HoldallError("INVALID_ROUTER", "The saved router is damaged or was edited. Train and save it again.");
  const contents = JSON.parse(data) as Contents;
  checkSameEmbedder(contents.model, embedder);
  const neighbours = contents.model.meaning?.neighbours;
  if (neighbours) neighbours.vectors = neighbours.vectors.map((text) => new Int8Array(fromBase64(String(text))));
  return contents;
}
