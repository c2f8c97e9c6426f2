// Compaction and `respond` against a real model, printed for reading. It asserts nothing: models differ.
// Run: node bench/real-model.mjs BASE_URL MODEL

import { openAiLlm } from "../dist/adapters/models/openai.js";
import { openEngine } from "../dist/engine/index.js";

const [baseURL, model] = process.argv.slice(2);
const real = openAiLlm({ baseURL, model });
const llm = async (call) => {
  const reply = await real(call);
  console.log(`--- the model wrote${reply.truncated ? " (cut off)" : ""}:\n${reply.text}`);
  return reply;
};
const engine = await openEngine({ store: ":memory:", llm, timeoutMs: 600_000 });

const EXCHANGES = [
  [
    "Call me Rivet. I am planning a trip to Lisbon from 3 to 9 May.",
    "Happy to help, Rivet. Shall we start with flights?",
  ],
  [
    "Yes. I never fly overnight, and my budget is 900 euros in all.",
    "There is a morning flight, TP1352, for 210 euros.",
  ],
  ["Book it.", "It is booked. Your reference is ZFA04Y."],
  ["Now a hotel. Maybe in Belem?", "Belem is quiet, but far from the centre. Alfama is closer."],
  ["Then Alfama, not Belem.", "Casa Azul in Alfama costs 70 euros a night."],
  ["Thanks! By the way, the weather here is awful today.", "Sorry to hear it. Lisbon in May is usually mild."],
  ["I will decide on the hotel tomorrow.", "Fine. I will hold off on booking it."],
];
const trip = engine.session({ user: "demo", id: "trip", format: "openai-chat", budget: 3000 });
await trip.append(
  EXCHANGES.flatMap(([question, answer]) => [
    { role: "user", content: question },
    { role: "assistant", content: answer },
  ]),
);
console.log("=== compact:", await trip.compact());

const chat = engine.session({ user: "demo", id: "chat" });
for (const text of [
  "Call me Rivet. I am vegetarian.",
  "I want to learn to cook three dishes by March.",
  "Suggest one.",
  "What is my name, and what do I not eat?",
])
  console.log(`=== respond to "${text}":`, await chat.respond(text));
await engine.close();
