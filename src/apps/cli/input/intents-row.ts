/** One example as a file gives it. */
export interface Row {
  /** The file, and where in it. */
  place: string;
  text: string;
  intent: string | null;
}

/** What people call the two fields, the likeliest first. */
const FIELD_NAMES = {
  text: ["text", "utterance", "example", "message", "query", "question", "phrase", "sentence", "input"],
  intent: ["intent", "intentname", "label", "category", "class", "route", "tag", "name"],
};

/** The position of a field among column names or keys, or -1. */
export function fieldIndex(names: readonly string[], field: keyof typeof FIELD_NAMES): number {
  const plain = names.map((name) => name.toLowerCase().replace(/[\s_-]/g, ""));
  const found = FIELD_NAMES[field].flatMap((name) => [name, `${name}s`]).find((name) => plain.includes(name));
  return found === undefined ? -1 : plain.indexOf(found);
}
