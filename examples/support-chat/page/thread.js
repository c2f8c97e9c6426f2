// One thread: its messages, and sending, editing and regenerating. Text is always set as text, never as HTML.
import { ask, byId, copyOf, post, showError, threadsChanged } from "./common.js";

const list = byId("messages");
/** The open thread's id, and what stops the answer that is being written. */
let id;
let answering;

const scrollToEnd = () => byId("transcript").scrollTo(0, byId("transcript").scrollHeight);

function startEditing(item, { index, text }) {
  const form = copyOf("editor");
  const [box, shown] = [form.querySelector("textarea"), [...item.children]];
  box.value = text;
  form.onreset = () => item.replaceChildren(...shown);
  form.onsubmit = (event) => {
    event.preventDefault();
    if (box.value.trim()) send({ index, text: box.value.trim() });
  };
  item.replaceChildren(form);
  box.focus();
}

function itemOf(message) {
  const { index, role, text } = message;
  const item = copyOf("message");
  Object.assign(item.dataset, { index, role });
  item.querySelector("p").textContent = text;
  const button = item.querySelector("button");
  button.textContent = role === "user" ? "Edit" : "Regenerate";
  button.onclick = () => (role === "user" ? startEditing(item, message) : send({ index }));
  return item;
}

function offerEarlier([first]) {
  byId("older-messages").hidden = !first?.index;
  byId("older-messages").onclick = async () => {
    const { messages } = await ask("thread", { id, before: first.index });
    list.prepend(...messages.map(itemOf));
    offerEarlier(messages);
  };
}

export async function openThread(wanted) {
  if (id !== wanted) list.replaceChildren();
  id = wanted;
  const { title, model, messages } = await ask("thread", { id });
  if (id !== wanted || answering) return;
  byId("title").textContent = title ?? "New chat";
  for (const button of ["rename", "delete"]) byId(button).hidden = title === undefined;
  if ([...byId("model").options].some(({ value }) => value === model)) byId("model").value = model;
  list.replaceChildren(...messages.map(itemOf));
  byId("unanswered").hidden = messages.at(-1)?.role !== "user";
  list.ariaBusy = null;
  offerEarlier(messages);
  scrollToEnd();
}

/** The answer goes on being written, and is in the thread when the user comes back. */
export function leaveThread() {
  setAnswering(undefined);
}

function setAnswering(controller) {
  answering = controller;
  byId("send").hidden = Boolean(answering);
  byId("stop").hidden = !answering;
}

/** The events of the AI SDK's UI message stream. Each is one line of JSON. */
async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (unfinished + read.value).split("\n");
    unfinished = lines.pop();
    for (const line of lines) if (line.startsWith("data: {")) yield JSON.parse(line.slice("data: ".length));
  }
}

async function send({ index, text }) {
  if (answering) return;
  const [thread, controller] = [id, new AbortController()];
  setAnswering(controller);
  showError();
  list.ariaBusy = "true";
  byId("unanswered").hidden = true;
  for (const item of [...list.children]) if (Number(item.dataset.index) >= index) item.remove();
  if (text) list.append(itemOf({ role: "user", text }));
  const answer = list.appendChild(itemOf({ role: "assistant", text: "" })).querySelector("p");
  scrollToEnd();
  try {
    const response = await post("send", { id, index, text, model: byId("model").value }, controller.signal);
    threadsChanged();
    for await (const event of eventsOf(response)) {
      if (event.type === "error") throw new Error(event.errorText);
      if (event.type !== "text-delta") continue;
      answer.append(event.delta);
      if (answer.isConnected) scrollToEnd();
    }
  } catch (error) {
    if (!controller.signal.aborted) showError(error.message);
  }
  if (answering === controller) setAnswering(undefined);
  if (id !== thread || answering) return;
  await openThread(thread).finally(() => {
    // A message that was never stored, such as one that is too long, goes back into the box.
    const isLost = text && !answer.textContent && list.lastChild?.firstChild.textContent !== text;
    if (isLost) byId("draft").value ||= text;
  });
}

byId("composer").onsubmit = (event) => {
  event.preventDefault();
  const text = byId("draft").value.trim();
  if (!text || answering) return;
  byId("draft").value = "";
  send({ text });
};
byId("draft").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  byId("composer").requestSubmit();
};
byId("stop").onclick = () => answering.abort();
byId("retry").onclick = () => send({});

byId("rename").onclick = async () => {
  const title = prompt("Title", byId("title").textContent)?.trim();
  if (!title) return;
  await ask("rename", { id, title });
  byId("title").textContent = title;
  threadsChanged();
};
byId("delete").onclick = async () => {
  if (!confirm("Delete this chat?")) return;
  await ask("delete", { id });
  threadsChanged();
  location.hash = "#new";
};
