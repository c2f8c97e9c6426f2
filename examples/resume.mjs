// A deploy key is mentioned once in a long chat. Truncation loses it, compaction keeps it, and a new process resumes.
// It needs no model. Run: node examples/resume.mjs
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { countTokens } from "holdall";
import { openEngine } from "holdall/engine";

const KEY = "dk_live_7Qx2";
const options = { format: "openai-chat", model: "gpt-4o" };
const budget = 2000;
const question = { role: "user", content: "Deploy it. Which key do we use?" };

function show(label, messages) {
  const tokens = String(countTokens(messages, options)).padStart(6);
  console.log(
    `${label.padEnd(18)}${tokens} tokens, deploy key ${JSON.stringify(messages).includes(KEY) ? "present" : "LOST"}`,
  );
}

async function withSession(store, work) {
  const engine = await openEngine({ store });
  await work(engine.session({ user: "demo", id: "release", budget, ...options }));
  await engine.close();
}

async function chat(session) {
  const messages = [];
  for (let turn = 1; turn <= 200; turn++) {
    messages.push({
      role: "user",
      content: turn === 3 ? `Our deploy key is ${KEY}.` : `Please check item ${turn} of the release list.`,
    });
    await session.prepare(messages); // This is the request that you would send to the model.
    messages.push({
      role: "assistant",
      content: `Item ${turn} is in order: it builds, its tests pass and its notes are written.`,
    });
    await session.append(messages.slice(-1));
  }

  const whole = [...messages, question];
  show("Whole history", whole);
  const truncated = [...whole];
  while (countTokens(truncated, options) > budget) truncated.splice(0, 2);
  show("Naive truncation", truncated);
  show("Compacted", (await session.prepare(whole)).request);
}

const [store] = process.argv.slice(2);
if (store) {
  // An empty transcript: the history comes from the store.
  await withSession(store, async (session) => show("In a new process", (await session.prepare([])).request));
} else {
  const folder = mkdtempSync(join(tmpdir(), "holdall-"));
  await withSession(join(folder, "demo.db"), chat);
  execFileSync(process.execPath, [process.argv[1], join(folder, "demo.db")], { stdio: "inherit" });
  rmSync(folder, { recursive: true });
}
