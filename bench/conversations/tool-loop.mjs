import { code, randomFrom, words } from "./text.mjs";

/** An agent's run in the openai-chat format, with two entries a step. */
export function toolLoop(seed, steps, resultLength = 1600) {
  const random = randomFrom(seed);
  const messages = [
    { role: "system", content: "You are a coding agent." },
    { role: "user", content: `Fix build ${seed}.` },
  ];
  for (let step = 0; step < steps; step++) {
    const id = `call_${step}`;
    const path = `src/${words(random, 1)}/${words(random, 1)}_${step}.ts`;
    messages.push(
      {
        role: "assistant",
        content: null,
        tool_calls: [{ id, type: "function", function: { name: "read", arguments: JSON.stringify({ path }) } }],
      },
      { role: "tool", tool_call_id: id, content: `${path}\n${code(random, resultLength)}` },
    );
  }
  // As if parsed from a request, so that no string is still in pieces.
  return JSON.parse(JSON.stringify(messages));
}
