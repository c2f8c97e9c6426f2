import { InvalidArgumentError, Option } from "commander";
import type { DocumentMetadata } from "../../engine/documents/metadata.ts";

/** A name that is given again makes a list. */
function withField(text: string, earlier: DocumentMetadata = {}): DocumentMetadata {
  // An empty value is refused, since it is what a shell makes of a variable that is not set.
  const [, name, value] = /^([^=]+)=(.+)$/s.exec(text) ?? [];
  if (!name || !value) throw new InvalidArgumentError("It must be a name and a value, such as tenant=acme.");
  const before = Object.hasOwn(earlier, name) ? earlier[name] : undefined;
  return { ...earlier, [name]: before === undefined ? value : [before, value].flat() };
}

export const metadataFlag = (): Option =>
  new Option("--metadata <name=value>", "what --where can find the documents by; may be repeated").argParser(withField);

export const whereFlag = (): Option =>
  new Option("--where <name=value>", "use only documents with this metadata; may be repeated").argParser(withField);

export interface WhereFlag {
  where?: DocumentMetadata;
}
