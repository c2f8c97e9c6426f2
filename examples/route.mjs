// A shop's help desk. Each message is routed; an unclear one gets a question, and a clear one goes to its intent's own
// session and prompt. It needs no model. Run: node examples/route.mjs [MESSAGE...]
import { readFileSync } from "node:fs";
import { openEngine } from "holdall/engine";
import { createRouter } from "holdall/router";

const PROMPTS = {
  refund: "You handle refunds. Confirm the order and the amount before you promise anything.",
  cancel: "You cancel orders. An order that has shipped cannot be cancelled.",
  delivery: "You track deliveries. Give dates, not guesses.",
  account: "You help people sign in. Never ask for a password.",
};
const MESSAGES = [
  "Where is my parcel? It is number PX-4471.",
  "How long will that take?",
  "Cancel my order and refund me",
  "Who painted the Mona Lisa?",
  "I forgot my password again",
  "I want my money back for the parcel",
];

const intents = JSON.parse(readFileSync(new URL("intents.json", import.meta.url), "utf8"));
const router = await createRouter({ intents });
const engine = await openEngine({ store: ":memory:" });
/** The intent that each user's conversation is in, so that a follow-up stays with it. */
const currentIntents = new Map();

async function handle(user, text) {
  const route = await router.route(text, { current: currentIntents.get(user) });
  if (route.kind === "none") return `Ask: I can help with ${router.intents.join(", ")}. Which do you need?`;
  if (route.kind === "ambiguous")
    return `Ask: Which comes first, ${route.candidates.map(({ intent }) => intent).join(" or ")}?`;

  currentIntents.set(user, route.intent);
  const session = engine.session({ user, id: route.intent, format: "openai-chat", model: "gpt-4o", budget: 2000 });
  const history = await session.history();
  const messages = [{ role: "system", content: PROMPTS[route.intent] }, ...history, { role: "user", content: text }];
  // Memory brings what the user said under other intents.
  const { request, report } = await session.prepare(messages, { memory: true });
  // Here you would send the request to the model, and append its answer.
  await session.append([{ role: "assistant", content: "I am looking into it." }]);
  return [
    `Session ${route.intent}: ${request.length} messages, ${report.tokens.after} tokens`,
    ...report.notes.filter(({ source }) => source === "user").map((passage) => `Recalled: ${passage.text}`),
  ].join("\n  ");
}

const given = process.argv.slice(2);
for (const text of given.length > 0 ? given : MESSAGES) console.log(`> ${text}\n  ${await handle("demo", text)}`);
await engine.close();
