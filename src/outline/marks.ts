// The marks that Holdall leaves in a request, and how to recognise them.

export const DIGEST_OPEN = "<holdall-digest>";
export const DIGEST_CLOSE = "</holdall-digest>";
export const RECALL_TOOL_NAME = "holdall_recall";

const MARK = /\[holdall: [^\]\n]{1,80}ref e\d+-[a-z]{3}|<holdall-digest>\n/;
const REF = /^e(\d{1,9})-[a-z]{3}$/;

export function holdsMark(text: string): boolean {
  return text.includes("holdall") && MARK.test(text);
}

/**
 * A ref names an entry by its position after the leading system entries. The three letters check its
 * content, so that a ref used on another history finds nothing instead of the wrong entry.
 */
export function refOf(position: number, fingerprint: number): string {
  const letter = (place: number): number => 97 + (Math.floor(fingerprint / 26 ** place) % 26);
  return `e${position}-${String.fromCharCode(letter(0), letter(1), letter(2))}`;
}

export function positionOf(ref: string): number | undefined {
  const position = REF.exec(ref)?.[1];
  return position === undefined ? undefined : Number(position);
}

/** `what` says what is missing: "1200 tokens", "image". The tool is named only where the model can call it. */
export function stubText(what: string, ref: string, canRecall: boolean): string {
  return `[holdall: ${what} left out, ref ${ref}${canRecall ? ` for ${RECALL_TOOL_NAME}` : ""}]`;
}
