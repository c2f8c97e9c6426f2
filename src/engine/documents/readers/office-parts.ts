// A Word, Excel or PowerPoint file is a zip of XML parts that point to each other. Only those with text are unpacked.
import { posix } from "node:path";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { unzipSync } from "fflate";
import { HoldallError } from "../../../base/errors.ts";
import { type Element, elementsIn, xmlTreeOf } from "../../../core/layout/elements.ts";
import { tooLarge, unreadable } from "../../../core/layout/layout.ts";

/** A sheet is read a row at a time, so more of it fits in memory. */
const KINDS = {
  docx: { program: "Word", parts: /^word\/(_rels\/)?(document|styles|numbering|\w+notes)/, mostBytes: 32_000_000 },
  pptx: { program: "PowerPoint", parts: /^ppt\/(?!slideLayouts|\w+Masters|theme|charts)/, mostBytes: 32_000_000 },
  xlsx: { program: "Excel", parts: /^xl\/(?!pivot|calcChain|externalLinks|theme|charts\/)/, mostBytes: 100_000_000 },
};
/** A part may bind a namespace to any prefix. The readers know these. */
const PREFIXES: Partial<Record<string, string>> = {
  wordprocessingml: "w:",
  spreadsheetml: "",
  presentationml: "p:",
  drawingml: "a:",
  spreadsheetDrawing: "xdr:",
  math: "m:",
  relationships: "r:",
};
const NAMESPACE = /xmlns(?::([\w.-]{1,40}))?="(?![^"]{1,60}\/package\/)[^"]{1,60}?\/(\w+)(?:\/2006)?(?:\/main)?"/g;

export interface Link {
  /** The last word of its type, such as `slide`. */
  type: string;
  /** A part's path, or an address outside the file. */
  target: string;
}

export type Parts = ReturnType<typeof partsOf>;

function prefixesIn(xml: string): Map<string, string> {
  const prefixes = new Map<string, string>();
  for (const [, name, namespace = ""] of xml.slice(0, 8000).matchAll(NAMESPACE)) {
    const [own, usual] = [name ? `${name}:` : "", PREFIXES[namespace]];
    if (typeof usual === "string" && usual !== own) prefixes.set(own, usual);
  }
  return prefixes;
}

export function partsOf(bytes: Uint8Array, kind: keyof typeof KINDS) {
  const { program, parts, mostBytes } = KINDS[kind];
  const damaged = (): HoldallError =>
    unreadable(`is damaged, or is no ${program} file. Open it in ${program}, and save it again as .${kind}.`);
  const pathOf = (name: string): string => name.replaceAll("\\", "/");
  const files = new Map<string, Uint8Array>();
  let total = 0;
  try {
    const zipped = unzipSync(bytes, {
      filter({ name, size, originalSize }) {
        if (!parts.test(pathOf(name)) || !/\.(xml|rels)$/.test(name)) return false;
        // No more than the declared size is kept, but the rest would still take time to unpack.
        if (size > originalSize * 1.01 + 100) throw damaged();
        total += originalSize;
        if (total > mostBytes) throw tooLarge(`unpacks to more than ${mostBytes} bytes of XML`);
        return true;
      },
    });
    for (const [name, part] of Object.entries(zipped)) files.set(pathOf(name).toLowerCase(), part);
  } catch (error) {
    throw error instanceof HoldallError ? error : damaged();
  }

  /** A part's top element. `take` is shown each element as it ends, and keeps it out of the tree by returning true. */
  function read(path = "", take?: (element: Element) => boolean): Element | undefined {
    const part = files.get(path.toLowerCase());
    if (!part) return undefined;
    // Each part is read once, so that many links to one cannot multiply the work.
    files.delete(path.toLowerCase());
    const xml = new TextDecoder(getBOMEncoding(part) ?? "utf-8").decode(part);
    const top = xmlTreeOf(xml, prefixesIn(xml), take);
    // The parser forgives XML that is cut off, and part of a document must not pass for the whole.
    const name = top?.name.split(":").at(-1);
    if (top?.children.length && !xml.slice(-1000).includes(`${name}>`)) throw damaged();
    return top;
  }

  function linksOf(path: string): Map<string | undefined, Link> {
    const { dir, base } = posix.parse(path);
    const links = elementsIn(read(`${dir}/_rels/${base}.rels`), "Relationship");
    return new Map(
      links.map(({ attribs: { Id, Type = "", Target = "", TargetMode } }) => {
        const target = TargetMode === "External" ? Target : posix.resolve(`/${dir}`, Target).slice(1);
        return [Id, { type: posix.basename(Type), target }];
      }),
    );
  }
  return { paths: [...files.keys()], read, linksOf, damaged };
}

export const targetOf = (links: Map<unknown, Link>, wanted: string): string | undefined =>
  [...links.values()].find(({ type }) => type === wanted)?.target;

/** An attribute of Word's, by default the one that holds an element's value. */
export const valueIn = (element: Element | undefined, name = "val"): string | undefined =>
  element?.attribs[`w:${name}`];

export const isTrue = (value: string | undefined): boolean => value === "1" || value === "true";
