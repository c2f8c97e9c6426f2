// Answers questions from a folder of documents, and cites the file and page or lines of each answer.
// Run: OPENAI_API_KEY=… node examples/documents.mjs FOLDER "QUESTION" ["FOLLOW-UP" …]
import { randomUUID } from "node:crypto";
import { openEngine } from "holdall/engine";
import OpenAI from "openai";

const [folder, ...questions] = process.argv.slice(2);
if (questions.length === 0) {
  console.error('Give a folder and a question: node examples/documents.mjs examples/handbook "Is limescale covered?"');
  process.exit(1);
}

const openai = new OpenAI();
const model = process.env.MODEL ?? "gpt-4o-mini";
const engine = await openEngine({ store: "documents.db", onWarning: ({ message }) => console.warn(message) });

// The store remembers the files, so a later run indexes only those that changed.
const { added, changed, removed, skipped } = await engine.documents({ collection: folder }).add({ path: folder });
console.log(`${added} added, ${changed} changed, ${removed} removed.`);
for (const { message } of skipped) console.warn(`Skipped: ${message}`);

const session = engine.session({
  user: "reader",
  id: randomUUID(),
  format: "openai-chat",
  budget: 8000,
  documents: { collections: [folder] },
});
const messages = [
  { role: "system", content: "Answer from the documents only, and cite their ids. If they do not say, say so." },
];

for (const question of questions) {
  messages.push({ role: "user", content: question });
  // The request is the conversation so far, with the best passages beside the question.
  const { request, report } = await session.prepare({ model, messages });
  const { choices } = await openai.chat.completions.create(request);
  messages.push(choices[0].message);
  console.log(`\n> ${question}\n${choices[0].message.content}`);
  for (const { id } of report.notes) console.log(`  given: ${id}`);
}

await session.delete();
await engine.close();
