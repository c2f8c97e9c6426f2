// The user's facts, with forget, export and erase.
import { ask, byId, copyOf, threadsChanged } from "./common.js";

function rowOf({ id, text, at }) {
  const row = copyOf("fact");
  row.querySelector("span").textContent = text;
  row.querySelector("time").textContent = new Date(at).toLocaleDateString();
  row.querySelector("button").onclick = () => ask("forget", { id }).then(showFacts);
  return row;
}

export async function showFacts() {
  const facts = await ask("facts");
  byId("fact-list").replaceChildren(...facts.map(rowOf));
  byId("no-facts").hidden = facts.length > 0;
}

byId("export").onclick = async () => {
  const href = URL.createObjectURL(new Blob([await ask("export")], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: "my-data.json" }).click();
  URL.revokeObjectURL(href);
};

byId("erase").onclick = async () => {
  if (!confirm("Erase all your chats and facts? This cannot be undone.")) return;
  await ask("erase");
  threadsChanged();
  await showFacts();
};
