// Lays an HTML table out as a Markdown one, so that each value stays in its column where cells span several.

const MOST_COLUMNS = 60;
/** A cell is written again in each row that it spans, so a table with a taller one is not laid out. */
const TALLEST_CELL = 100;
/** A table with a longer cell lays out a page, and holds no data. */
const LONGEST_CELL = 1000;

export class Grid {
  /** A cell that spans several rows is the same list of texts in each. */
  readonly #rows: string[][][] = [];
  readonly #cells: string[][] = [];
  /** For each column, the cell above that reaches down, and the first row that it does not reach. */
  readonly #spans: { cell: string[]; end: number }[] = [];
  readonly #tallest: number;
  #isTooTall = false;

  constructor(tallest = TALLEST_CELL) {
    this.#tallest = tallest;
  }

  startRow(): void {
    this.#rows.push([]);
    this.#fillSpans();
  }

  startCell(colspan: number, rowspan: number): void {
    if (this.#rows.length === 0) this.startRow();
    const row = this.#rows.at(-1) ?? [];
    const cell: string[] = [];
    this.#cells.push(cell);
    this.#isTooTall ||= rowspan > this.#tallest;
    // An amount that spans two columns must not be read twice, so the others stay empty.
    for (let i = 0; i === 0 || (i < colspan && row.length < MOST_COLUMNS); i++) {
      const placed = i === 0 ? cell : [];
      if (rowspan > 1 && !this.#isTooTall && row.length < MOST_COLUMNS)
        this.#spans[row.length] = { cell: placed, end: this.#rows.length + rowspan };
      row.push(placed);
    }
    this.#fillSpans();
  }

  #fillSpans(): void {
    const row = this.#rows.at(-1) ?? [];
    for (let span = this.#spans[row.length]; span && span.end > this.#rows.length; span = this.#spans[row.length])
      row.push(span.cell);
  }

  /** Adds text to the latest cell. Before the first there is none, and it returns false. */
  add(text: string): boolean {
    return this.#cells.at(-1)?.push(text) !== undefined;
  }

  /** The texts of each row, by column. */
  cells(): string[][] {
    return this.#rows.map((row) => row.map((cell) => cell.join("")));
  }

  written(): string {
    const texts = new Map(this.#cells.map((cell) => [cell, cell.join("")]));
    if (this.#isTooTall || [...texts.values()].some((text) => text.length > LONGEST_CELL || text.includes("\n|")))
      return [...texts.values()].join("\n");
    const cells = new Map(
      [...texts].map(([cell, text]) => [cell, text.replace(/\s+/g, " ").trim().replaceAll("|", "\\|")]),
    );
    const rows = this.#rows.filter((row) => row.some((cell) => cells.get(cell)));
    const [header, ...lines] = rows.map((row) => `|${row.map((cell) => cells.get(cell) ?? "").join("|")}|`);
    if (lines.length === 0) return header ?? "";
    return [header, `|${"-|".repeat(rows[0]?.length ?? 1)}`, ...lines].join("\n");
  }
}
