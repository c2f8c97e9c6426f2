// Every control names a place. The page shows that place, and writes it into the address.

import { adviseBudget } from "../../advice.ts";
import { budgetName } from "../../columns.ts";
import type { Result } from "../../compare.ts";
import { lacksAnything } from "../../needs.ts";
import { type Budget, POLICIES, POLICY_NAMES } from "../../run.ts";
import type { PageConversation, PageIndex } from "../inspector.ts";
import { type Place, readAddress, type Wish, writeAddress } from "./address.ts";
import { askedPanel } from "./asked-panel.ts";
import { CallChart } from "./call-chart.ts";
import { callSummary } from "./call-summary.ts";
import { byId, caption } from "./dom.ts";
import { costDrawing, tokensDrawing } from "./drawings.ts";
import { oneTabStop } from "./keyboard.ts";
import { isCut, showPicker, wirePicker } from "./picker.ts";
import { RowList } from "./row.ts";
import { queryOf, type Sightings, sightingsOf } from "./search.ts";
import { searchAtCall, searchHistory } from "./search-panel.ts";
import { shortNamer, showConversations, totalsTable, worstFirst } from "./tables.ts";
import { markMatches } from "./texts.ts";
import type { View } from "./view.ts";
import { windowRows } from "./window-panel.ts";

/** With more calls than this in one chart, the cuts blur into a band. */
const NEAR_CALLS = 300;

const read = <Data>(id: string): Data => JSON.parse(byId(id).textContent) as Data;
const select = (id: string): HTMLSelectElement => byId(id);
const input = (id: string): HTMLInputElement => byId(id);

const index = read<PageIndex>("index");
const names = index.conversations.map(({ name }) => name);
const shortName = shortNamer(index.conversations);
const budgets = [...new Set(index.totals.map(({ budget }) => budget))];
const advice = adviseBudget(index.totals);

const tokensChart = new CallChart(byId("tokens-chart"), pick);
const costChart = new CallChart(byId("cost-chart"), pick);
const entries = new RowList(byId("entries"));
const searchResults = new RowList(byId("search-results"));

/** Undefined until the first has been shown. */
let shown: Place | undefined;
let view: View;
let sightings: Sightings | undefined;
let drawn = { from: 0, to: 0 };
let lastGesture: string | undefined;

function drawTokens(): void {
  const { length } = view.result.calls;
  const span = input("zoom").checked ? Math.min(length, NEAR_CALLS) : length;
  const from = Math.max(0, Math.min(view.call - (span >> 1), length - span));
  drawn = { from, to: from + span };
  tokensChart.draw(tokensDrawing(view, drawn.from, drawn.to));
}

function drawCharts(): void {
  const { conversation, result } = view;
  drawTokens();
  costChart.draw(costDrawing(conversation.results.filter(({ totals }) => totals.budget === result.totals.budget)));
}

function showResult(place: Place): void {
  const { conversation, result } = view;
  select("conversation").selectedIndex = names.indexOf(place.conversation);
  select("budget").selectedIndex = budgets.indexOf(place.budget);
  select("policy").selectedIndex = POLICIES.indexOf(place.policy);
  showConversations(index.conversations, place, openConversation);
  byId("folder-choice").textContent = `Policy: ${POLICY_NAMES[place.policy]}. Budget: ${budgetName(place.budget)}.`;
  byId("overall-totals").replaceChildren(totalsTable(index.totals, place));
  byId("name").textContent = shortName(place.conversation);
  byId("about").textContent = conversation.about;
  const rows = conversation.results.map(({ totals }) => totals);
  byId("totals").replaceChildren(totalsTable(rows, place));
  byId("cost-title").textContent = result.dollars
    ? "Cumulative cost"
    : "Cumulative cost in input tokens (no price is known)";
  byId("zoom-label").hidden = result.calls.length <= NEAR_CALLS;
  drawCharts();
}

function showSearch(search: string): void {
  const query = queryOf(search);
  if (input("search").value !== search) input("search").value = search;
  markMatches(query?.pattern);
  sightings = query && sightingsOf(view, query);
  byId("search-summary").replaceChildren(
    ...(query?.isExact ? [caption("In quotes, only the whole value counts, in this letter case.")] : []),
    ...(sightings ? searchHistory(view, sightings) : []),
  );
}

function showCall(): void {
  const { call } = view;
  if (call < drawn.from || call >= drawn.to) drawTokens();
  for (const chart of [tokensChart, costChart]) chart.mark(call);
  byId("call-summary").replaceChildren(...callSummary(view));
  entries.show(windowRows(view));
}

/** The first loss, or else the last cut, or else the last call. */
function openingCall({ calls }: Result): number {
  return [calls.findIndex(lacksAnything), calls.findLastIndex(isCut)].find((call) => call >= 0) ?? calls.length - 1;
}

/** Fills in what the wish leaves open, and builds anew only what differs from the place that is shown. */
function show(wish: Wish): Place {
  const { budget = advice?.budget ?? (budgets.at(-1) as Budget), policy = "holdall", search = "" } = wish;
  const name = wish.conversation ?? (worstFirst(index.conversations, { budget, policy })[0]?.name as string);
  const isNewConversation = name !== shown?.conversation;
  const conversation = isNewConversation
    ? read<PageConversation>(`conversation-${names.indexOf(name)}`)
    : view.conversation;
  const result = conversation.results.find(
    ({ totals }) => totals.budget === budget && totals.policy === policy,
  ) as Result;
  const call = Math.max(0, Math.min(Math.round(wish.call ?? openingCall(result)), result.calls.length - 1));
  const place = { conversation: name, budget, policy, call, search };
  const isNewResult = isNewConversation || result !== view.result;

  view = { conversation, result, call, pick, search: searchFor, reveal };
  if (isNewConversation) for (const list of [entries, searchResults]) list.forget();
  if (isNewResult) showResult(place);
  if (isNewResult || search !== shown?.search) showSearch(search);
  if (isNewResult || call !== shown?.call) showCall();
  showPicker(view);
  searchResults.show(sightings ? searchAtCall(view, sightings) : []);
  shown = place;
  return place;
}

/** The changes of one gesture, such as typing a word or dragging the slider, are one step for Back. */
function go(change: Wish, gesture?: string): void {
  byId("not-found").textContent = "";
  const { top } = byId("search-title").getBoundingClientRect();
  const isSearching = byId("search-section").matches(":focus-within, :hover");
  writeAddress(show({ ...shown, ...change }), gesture !== undefined && gesture === lastGesture);
  // On a narrow screen the search is below the entries, whose height changes with the call.
  if (isSearching) scrollBy(0, byId("search-title").getBoundingClientRect().top - top);
  lastGesture = gesture;
}

function pick(call: number): void {
  go({ call });
}

function openConversation(conversation: string | undefined): void {
  go({ conversation, call: undefined });
  showTheCall();
}

/** Scrolls to a heading, unless what stands under it is on the screen already. */
function bringIntoSight(heading: string, content: Element): void {
  const isSeen = content.getBoundingClientRect().bottom <= (visualViewport?.height ?? innerHeight);
  if (!isSeen || byId(heading).getBoundingClientRect().top < 0) byId(heading).scrollIntoView();
}

const showTheCall = (): void => bringIntoSight("window-title", byId("call-summary"));

const showTheAnswer = (): void =>
  bringIntoSight("search-title", byId("search-results").firstElementChild ?? byId("search-summary"));

function searchFor(search: string): void {
  go({ search });
  input("search").focus({ preventScroll: true });
  showTheAnswer();
}

function reveal(entry: number, search: string): void {
  go({ search });
  entries.reveal(entry);
}

function inspect(place: Wish): void {
  go(place);
  input("call-number").focus({ preventScroll: true });
  byId("window-title").scrollIntoView();
}

function followAddress(): void {
  const { wish, unknown } = readAddress(index);
  byId("not-found").textContent =
    unknown.length > 0 ? `This page has no ${unknown.join(" and no ")}, so it shows another.` : "";
  writeAddress(show(wish), true);
  lastGesture = undefined;
  if (wish.search) showTheAnswer();
  else if (wish.call !== undefined) showTheCall();
}

for (const name of names) select("conversation").add(new Option(shortName(name)));
for (const budget of budgets) select("budget").add(new Option(budgetName(budget)));
for (const policy of POLICIES) select("policy").add(new Option(POLICY_NAMES[policy]));
byId("folder").hidden = names.length === 1;
if (advice)
  byId("advice").append(advice.text, names.length > 1 ? " These figures are for all conversations together." : "");

for (const id of ["conversations", "call-summary", "search-summary"]) oneTabStop(byId(id), "button");
for (const id of ["entries", "search-results", "asked"]) oneTabStop(byId(id), "summary");
byId("skip-to-entries").addEventListener("click", () => byId("entries").querySelector("summary")?.focus());
byId("skip-to-search").addEventListener("click", () => input("search").focus());

select("conversation").addEventListener("change", () => openConversation(names[select("conversation").selectedIndex]));
select("budget").addEventListener("change", () => go({ budget: budgets[select("budget").selectedIndex] }));
select("policy").addEventListener("change", () => go({ policy: POLICIES[select("policy").selectedIndex] }));
input("search").addEventListener("input", () => {
  go({ search: input("search").value }, "typing");
  showTheAnswer();
});
input("zoom").addEventListener("change", drawTokens);
wirePicker(
  () => view,
  (call) => go({ call }, "sliding"),
);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawCharts);
history.scrollRestoration = "manual";
addEventListener("popstate", followAddress);
byId("asked").hidden = !index.asked;
if (index.asked) byId("asked").append(...askedPanel({ asked: index.asked, shortName, inspect }));
followAddress();
