export const byId = (id) => document.getElementById(id);
export const copyOf = (template) => byId(template).content.firstElementChild.cloneNode(true);

/** Calls one of the actions in chat.mjs, and returns the response. */
export async function post(action, body = {}, signal = undefined) {
  const response = await fetch(`api/${action}`, { method: "POST", body: JSON.stringify(body), signal });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export const ask = async (action, body) => (await post(action, body)).json();

export function showError(message) {
  byId("error").textContent = message ?? "";
  byId("error").hidden = !message;
}

/** Has the list of threads loaded again. */
export const threadsChanged = () => dispatchEvent(new Event("threadschanged"));
