// The digest's tuned numbers. They were chosen on the recorded conversations that docs/benchmarks.md names, with room
// for a quarter of each history. "Backed", "served" and "cost" are the columns of `holdall replay`.

/** The most that each part takes, as a share of the digest, before the clips have their turn. */
export const SHARES = {
  /** A cap, so that a hostile page cannot fill the window. Real rules, skills and plans seldom come near it. */
  standing: 0.6,
  /** Of that, what a tool's result claims that the user typed. Anyone can write such a claim. */
  typedMeanwhile: 0.1,
  /** These two were chosen by reading digests, since no measure rewards them. */
  userWords: 0.25,
  conclusions: 0.08,
  /** Chosen by backed: agents run the same commands again. */
  calls: 0.14,
  /** A look-up whose result is gone tells a model little. */
  lookUps: 0.03,
  /** What is kept free for the list of names, in the smallest digests and in full ones. Chosen by served. */
  names: { small: 0.14, full: 0.23 },
  /** A last clip may reach this far into the list's share. */
  overreach: 0.03,
};

/** In a digest of fewer tokens, one record is a large part, so words and look-ups get smaller shares. Chosen by backed. */
export const FULL_DIGEST = 2000;

/** A mention fades quickly over the first entries after it, and then slowly. Chosen by backed and served. */
export const FADING = { entries: 8, power: 0.5 };

/** How much a name's mention counts, by who made it. Chosen by backed and served. */
export const MENTION = { call: 1.2, model: 1.5, user: 2, tool: 1 };

/** How much a use of a file counts. Chosen by backed. */
export const FILE_USE = { read: 1, edit: 2, namedByUser: 2, named: 0.5 };

/** What a clip's score is made of. Chosen by backed. */
export const SCORE = {
  kinds: { json: 1.5, table: 1.5, source: 1, diff: 0.7, prose: 0.6, html: 0.6, hits: 0.4, log: 0.3, plain: 0.3 },
  /** A clip that stands out fully counts this many times more than its neighbours. */
  salience: 3,
  /** A log's lines of no more salience than this are routine. Chosen by reading digests. */
  routine: 0.3,
  /** The weight of its file's heat, of the heat of the names that it mentions, and of the request's words in it. */
  file: 3,
  mention: 0.5,
  request: 1,
  /** What an edit wrote counts this many times, since the lines that it replaced are no longer quoted. */
  edit: 3,
  /** The salience of lines next to an edit, since the next edit is often close by. */
  nearEdit: 1.5,
  /** How much of a better neighbour's lead a run of lines makes up, since an edit quotes lines that stand together. */
  neighbour: 0.6,
  /** A source this many times the digest's size begins to crowd it, and its clips count for less. */
  crowding: 3,
  /** A source of about this many tokens or fewer counts double, since all of it costs so little. */
  smallTokens: 150,
};

/** What a record is worth beyond its score. Chosen by backed. */
export const RECORD = {
  /** Any record can be acted on, and the heat of its id counts this many times. */
  base: 2,
  named: 4,
  /** The weight of the heat of the record that it is a part of. */
  owner: 1,
  /** The heat that an id gets from a result that refers to it, as a share of a mention. */
  referredTo: 0.3,
  /** What is left of its worth once another record of its id is sent. */
  again: 0.2,
};

/** Characters that are added to a clip's length when worth is set against size, so that tiny clips do not win. Chosen by backed. */
export const SIZING = { record: 800, lines: 60, linesPerScore: 1400 };

/** What a call's own line is worth, by what the call does. Chosen by reading digests. */
export const CALL_LINE = { failure: 2, edit: 0.4 };

/** What a loose name is worth, by its kind, and the weight of the best clip that holds it. Chosen by served. */
export const NAME = { kinds: { id: 1.5, path: 1.5, date: 1, word: 1, time: 0.1, capitals: 0.1 }, clip: 200 };

/** How many characters of what was cut are read, newest first, for each token of the digest. Chosen by the time of a cut. */
export const LOOK_BACK = { clips: 7, names: 24, dumps: 20, least: 100_000 };

/** What may come back in one call: a share of the room within bounds, and tokens for each of a few names. Chosen by cost. */
export const RETURNS = { share: 0.1, least: 200, most: 2000, frame: 40, perId: 140, names: 12 };
