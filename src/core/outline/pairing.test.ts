import { describe, expect, test } from "vitest";
import { DIALECTS, FORMATS } from "../../../test/dialects.ts";
import { readPieces, wireOf } from "../formats/index.ts";
import { isCallPoint, Pairing } from "./pairing.ts";

const NEVER = Number.POSITIVE_INFINITY;
const text = { kind: "text", text: "Go on." };
const user = { role: "user", pieces: [text] };
const call = (id, more = {}) => ({ kind: "call", id, name: "read", text: "{}", ...more });
const result = (id, words, more = {}) => ({ kind: "result", id, text: words, ...more });
const model = (...pieces) => ({ role: "model", pieces });
const tool = (...pieces) => ({ role: "tool", pieces });

const paired = (entries) => Object.assign(new Pairing().extend(entries), { entries });
const textOf = ({ entries }, { result }) => result && entries[result.index].pieces[result.position].text;
const callsOf = (pairing) => [...new Set(pairing.calls.flat())].filter(Boolean);
/** For each call in order: its entry, the text of its result, and the entry that closed it. */
const pairsOf = (pairing) => callsOf(pairing).map((call) => [call.index, textOf(pairing, call), call.closedAt]);
const read = (format, entries) => entries.map((entry) => readPieces(wireOf(format), entry));

describe("reused ids", () => {
  test("each result answers the call of its own step", () => {
    const pairing = paired([
      user,
      model(call("a")),
      tool(result("a", "one")),
      model(call("a")),
      tool(result("a", "two")),
    ]);
    expect(pairsOf(pairing)).toEqual([
      [1, "one", 2],
      [3, "two", 4],
    ]);
    expect([pairing.orphans, pairing.expired]).toEqual([[], []]);
  });

  test("the latest step comes before an older call that still waits", () => {
    const entries = [
      user,
      model(call("a"), call("b")),
      tool(result("b", "b")),
      model(call("a")),
      tool(result("a", "new")),
    ];
    expect(pairsOf(paired(entries))).toEqual([
      [1, undefined, NEVER],
      [1, "b", 2],
      [3, "new", 4],
    ]);
  });

  test("within a step, calls with one id are answered in order", () => {
    const entries = [user, model(call("a"), call("a")), tool(result("a", "one")), tool(result("a", "two"))];
    expect(pairsOf(paired(entries))).toEqual([
      [1, "one", 2],
      [1, "two", 3],
    ]);
  });

  test("a second result for an answered call is an orphan, and does not replace the first", () => {
    const pairing = paired([user, model(call("a")), tool(result("a", "one")), tool(result("a", "two"))]);
    expect([pairsOf(pairing), pairing.orphans]).toEqual([[[1, "one", 2]], [3]]);
  });
});

describe("parallel calls", () => {
  test("results may come in any order", () => {
    const pairing = paired([user, model(text, call("a"), call("b")), tool(result("b", "two"), result("a", "one"))]);
    const [a, b] = callsOf(pairing);
    expect(pairing.calls).toEqual([[undefined], [undefined, a, b], [b, a]]);
    expect([textOf(pairing, a), textOf(pairing, b)]).toEqual(["one", "two"]);
  });

  test.each(FORMATS)("in %s they share a step, and each has its own result", (format) => {
    const { user, step } = DIALECTS[format];
    const calls = ["a", "b"].map((id) => ({ id, name: "read", args: {}, result: `Text of ${id}.` }));
    const pairing = paired(read(format, [...user("Hi."), ...step({ calls })]));
    expect(callsOf(pairing).map((call) => [call.step, textOf(pairing, call)])).toEqual([
      [1, "Text of a."],
      [1, "Text of b."],
    ]);
  });
});

describe("Gemini, whose ids are optional", () => {
  const asks = (name, id) => ({ functionCall: { id, name, args: {} } });
  const answers = (name, output, id) => ({ functionResponse: { id, name, response: { output } } });
  const resultsOf = (calls, results) => {
    const contents = [
      { role: "user", parts: [{ text: "Hi." }] },
      { role: "model", parts: calls },
      { role: "user", parts: results },
    ];
    const pairing = paired(read("gemini", contents));
    return callsOf(pairing).map((call) => textOf(pairing, call));
  };

  test("without ids, results match by name and then by order", () => {
    const results = [answers("list", "listed"), answers("read", "one"), answers("read", "two")];
    expect(resultsOf([asks("read"), asks("list"), asks("read")], results)).toEqual(["one", "listed", "two"]);
  });

  test("an id on one side alone still matches, and two different ids do not", () => {
    expect(resultsOf([asks("read", "a")], [answers("read", "one")])).toEqual(["one"]);
    expect(resultsOf([asks("read")], [answers("read", "one", "a")])).toEqual(["one"]);
    expect(resultsOf([asks("read", "a")], [answers("read", "one", "b")])).toEqual([undefined]);
  });
});

describe("late results", () => {
  const waiting = [user, model(call("a"), call("b")), tool(result("b", "b")), model(call("c")), tool(result("c", "c"))];

  test("one step late is in time", () => {
    const pairing = paired([...waiting, tool(result("a", "late"))]);
    expect([pairsOf(pairing)[0], pairing.orphans, pairing.expired]).toEqual([[1, "late", 5], [], []]);
  });

  test.each([
    ["two steps", model(call("d"))],
    ["a message from the user", user],
    ["the user's words beside results", tool(text)],
  ])("after %s it is an orphan, though it is still known whose it is", (_, between) => {
    const pairing = paired([...waiting, between, tool(result("a", "late"))]);
    expect([pairsOf(pairing)[0], pairing.orphans]).toEqual([[1, "late", 5], [6]]);
    expect(pairing.expired.map(({ piece }) => piece.id)).toEqual(["a"]);
  });
});

describe("what stays open", () => {
  test("such a call waits through steps and turns", () => {
    const entries = [user, model(call("a", { staysOpen: true })), user, model(text), user, model(result("a", "done"))];
    const pairing = paired(entries);
    expect([pairsOf(pairing), pairing.orphans, pairing.expired]).toEqual([[[1, "done", 5]], [], []]);
  });

  test("such a result leaves its call open for the last one", () => {
    const running = [user, model(call("a")), tool(result("a", "running", { staysOpen: true })), model(text), user];
    expect(pairsOf(paired(running))).toEqual([[1, "running", NEVER]]);
    const pairing = paired([...running, model(text), tool(result("a", "done"))]);
    expect([pairsOf(pairing), pairing.orphans, pairing.expired]).toEqual([[[1, "done", 6]], [], []]);
  });
});

test("reading a conversation as it grows gives the same pairs as reading it whole", () => {
  const entries = [
    user,
    model(call("a"), call("b")),
    tool(result("b", "b")),
    user,
    model(call("a")),
    tool(result("b", "?")),
  ];
  const growing = new Pairing();
  for (let length = 1; length <= entries.length; length++) growing.extend(entries.slice(0, length));
  expect(growing).toEqual(new Pairing().extend(entries));
});

test("a call point is where a run of the model's output starts, whatever state items lie within it", () => {
  const prompt = { role: "system", pieces: [text] };
  const state = { role: "system", pieces: [{ kind: "opaque", text: "{}" }] };
  const entries = [prompt, model(text), user, model(text), state, model(call("a")), tool(result("a", "")), model(text)];
  expect([...entries.keys()].filter((length) => isCallPoint(entries, length))).toEqual([3, 7]);
});
