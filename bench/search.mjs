// How the time of a lexical search grows with the number of users, and with the size of one collection.
// Run: node bench/search.mjs [STORE], where STORE is empty. The default is a temporary SQLite file.
import { openEngine } from "../dist/engine/index.js";
import { randomFrom, words } from "./conversations/text.mjs";
import { medianTime, ratio, withStore } from "./harness/measure.mjs";

const SEARCHES = 101;
const random = randomFrom(1);

async function addUsers(engine, from, to) {
  for (let n = from; n < to; n++) {
    const entries = Array.from({ length: 1000 }, (_, i) => ({
      role: i % 2 ? "assistant" : "user",
      content: words(random, 20),
    }));
    await engine.session({ user: `user-${n}`, id: "chat", format: "openai-chat" }).append(entries);
    // The first search indexes the user's conversations.
    await engine.memory({ user: `user-${n}` }).search("");
  }
}

async function addPassages(documents, from, to) {
  for (let n = from; n < to; n += 100)
    await documents.add({
      id: `${n}.md`,
      text: Array.from({ length: 100 }, () => `# ${words(random, 2)}\n${words(random, 60)}\n`).join(""),
    });
}

await withStore(process.argv[2], async (store) => {
  const engine = await openEngine({ store });
  const amongUsers = (users) =>
    medianTime(SEARCHES, () => engine.memory({ user: `user-${random(users)}` }).search(words(random, 5)));
  await addUsers(engine, 0, 100);
  await amongUsers(100);
  const few = await amongUsers(100);
  await addUsers(engine, 100, 1000);
  console.log(`search among 1,000 users / among 100: ${ratio(await amongUsers(1000), few)}`);

  const documents = engine.documents({ collection: "large" });
  const inCollection = () => medianTime(SEARCHES, () => documents.search(words(random, 5)));
  await addPassages(documents, 0, 10_000);
  const small = await inCollection();
  await addPassages(documents, 10_000, 100_000);
  console.log(`search in 100,000 passages / in 10,000: ${ratio(await inCollection(), small)}`);
  await engine.close();
});
