// The digest's tuned numbers. "Backed", "served" and "cost" are those of `holdall replay` on the recorded conversations
// that docs/benchmarks.md names, with room for a quarter of their history.

/** The most that each part takes, as a share of the digest, before the clips have their turn. What they leave comes back. */
export const SHARES = {
  /** A cap, so that a hostile page cannot fill the window. Real rules, skills and plans seldom come near it. */
  standing: 0.6,
  /** Of that, what a tool's result claims that the user typed. Anyone can write such a claim. */
  typedMeanwhile: 0.1,
  /** The next three were chosen by reading digests. Each tenth that they take costs about two points of backed. */
  userWords: 0.25,
  conclusions: 0.08,
  calls: 0.08,
  /** The least that keeps served above 97%. */
  slack: 0.03,
  looseNames: 0.16,
};

export const NAMES = { id: 1.5, path: 1.5, date: 1, time: 0.1, word: 0.5, capitals: 0.1 };

/** A mention fades quickly over the first entries after it, and then slowly. Chosen by backed. */
export const FADING = { entries: 8, power: 0.5 };

/** How much a mention by each counts towards the working set. Chosen by backed and served. */
export const MENTION = { call: 1.2, model: 1.5, user: 2, tool: 1 };

/** What a clip's rank is made of, besides the age of its source. Chosen by backed. */
export const RANK = {
  kinds: { json: 1.5, table: 1.5, source: 1, diff: 0.7, prose: 0.6, html: 0.6, hits: 0.4, log: 0.3, plain: 0.3 },
  salience: 3,
  mention: 0.3,
  named: 3,
  record: 0.6,
  misses: 30,
  small: 1000,
  askingEntries: 12,
  fullRoom: 2000,
  again: 0.2,
  many: 0.5,
  weighed: 16,
  loose: 200,
  frame: 1,
  crossed: 0.3,
  fileAge: 0.5,
  length: 400,
  size: 1,
  file: 1,
  /** An edit counts as this many reads of its file. */
  edit: 2,
  /** A record's share in the rank of the record that it belongs to. */
  owner: 1,
  request: 1,
  /** A source of this share of the digest's size begins to crowd it, and its clips count for less. */
  crowding: 1,
};

/** How many characters of what was cut are read, newest first, for each token of the digest. Chosen by the time of a cut. */
export const LOOK_BACK = { clips: 24, names: 40, least: 200_000 };

/** What may come back beside one new entry: a share of the room, and for a small room some tokens. Chosen by cost. */
export const RETURNS = { share: 0.1, least: 200, most: 2000, frame: 40, perId: 140, names: 12 };
