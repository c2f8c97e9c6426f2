// Wires the controls to the charts and panels.
import { grouped } from "../../../../base/text/grouped.ts";
import type { Result } from "../../compare.ts";
import { lacksAnything } from "../../needs.ts";
import { POLICY_NAMES, type ReplayedCall } from "../../run.ts";
import type { PageConversation, PageIndex } from "../page-data.ts";
import { CallChart } from "./call-chart.ts";
import { callSummary } from "./call-summary.ts";
import { byId, setOptions } from "./dom.ts";
import { costDrawing, tokensDrawing } from "./drawings.ts";
import { type Sightings, sightingsOf } from "./search.ts";
import { searchAtCall, searchHistory } from "./search-panel.ts";
import { totalsTable } from "./totals-table.ts";
import type { View } from "./view.ts";
import { windowRows } from "./window-panel.ts";

/** With more calls than this in one chart, the cuts blur into a band. */
const NEAR_CALLS = 300;

const read = <Data>(id: string): Data => JSON.parse(byId(id).textContent) as Data;
const select = (id: string): HTMLSelectElement => byId(id);
const input = (id: string): HTMLInputElement => byId(id);

const index = read<PageIndex>("index");
const budgets = [...new Set(index.totals.map(({ budget }) => budget))];
const tokensChart = new CallChart(byId("tokens-chart"), pick);
const costChart = new CallChart(byId("cost-chart"), pick);
let view: View;
let sightings: Sightings | undefined;
let drawn = { from: 0, to: 0 };

const resultsAtBudget = ({ results }: PageConversation): Result[] =>
  results.filter(({ totals }) => totals.budget === budgets[select("budget").selectedIndex]);

const pickedResult = (conversation: PageConversation): Result =>
  resultsAtBudget(conversation)[select("policy").selectedIndex] as Result;

const nextCall = (test: (call: ReplayedCall) => unknown): number =>
  view.result.calls.findIndex((call, n) => n > view.call && test(call));

/** The call that each button leads to, or -1. */
const JUMPS: Record<string, () => number> = {
  "previous-cut": () => view.result.calls.findLastIndex(({ cut }, n) => n < view.call && cut),
  "next-cut": () => nextCall(({ cut }) => cut),
  // The page opens near the end, so this one wraps round.
  "next-unbacked": () =>
    nextCall(lacksAnything) < 0 ? view.result.calls.findIndex(lacksAnything) : nextCall(lacksAnything),
};

function drawTokens(): void {
  const { length } = view.result.calls;
  const span = input("zoom").checked ? Math.min(length, NEAR_CALLS) : length;
  const from = Math.max(0, Math.min(view.call - (span >> 1), length - span));
  drawn = { from, to: from + span };
  tokensChart.draw(tokensDrawing(view.result, drawn.from, drawn.to));
}

function showCall(): void {
  const { call } = view;
  for (const id of ["call-number", "call-slider"]) input(id).valueAsNumber = call + 1;
  // A disabled button would lose the keyboard's focus.
  for (const [id, target] of Object.entries(JUMPS)) byId(id).ariaDisabled = String(target() < 0);
  if (call < drawn.from || call >= drawn.to) drawTokens();
  for (const chart of [tokensChart, costChart]) chart.mark(call);
  byId("call-summary").replaceChildren(...callSummary(view));
  byId("entries").replaceChildren(...windowRows(view));
  byId("search-results").replaceChildren(...(sightings ? searchAtCall(view, sightings) : []));
}

function pick(call: number): void {
  if (!Number.isNaN(call)) view.call = Math.max(0, Math.min(Math.round(call), view.result.calls.length - 1));
  showCall();
}

function showSearch(): void {
  const query = input("search").value.trim();
  sightings = query ? sightingsOf(view, query) : undefined;
  byId("search-summary").replaceChildren(...(sightings ? searchHistory(view, sightings) : []));
  showCall();
}

function search(value: string): void {
  input("search").value = value;
  input("search").focus();
  showSearch();
}

function showResult(): void {
  const { conversation } = view;
  view.result = pickedResult(conversation);
  const rows = conversation.results.map(({ totals }) => totals);
  byId("totals").replaceChildren(totalsTable(rows, view.result.totals));
  byId("cost-title").textContent = view.result.costs ? "Cumulative cost" : "Cumulative tokens (no price is known)";
  drawTokens();
  costChart.draw(costDrawing(resultsAtBudget(conversation)));
  showSearch();
}

function showConversation(): void {
  const conversation = read<PageConversation>(`conversation-${select("conversation").selectedIndex}`);
  const { length } = conversation.calls;
  const result = pickedResult(conversation);
  const lastCut = result.calls.findLastIndex(({ cut }) => cut);
  view = { conversation, result, call: lastCut < 0 ? length - 1 : lastCut, pick, search };
  byId("about").textContent = conversation.about;
  byId("call-count").textContent = `of ${grouped(length)}`;
  byId("zoom-label").hidden = length <= NEAR_CALLS;
  for (const id of ["call-number", "call-slider"]) input(id).max = String(length);
  showResult();
}

const policies = Object.values(POLICY_NAMES);
setOptions(select("conversation"), index.names, 0);
setOptions(select("budget"), budgets.map(grouped), 0);
setOptions(select("policy"), policies, policies.indexOf(POLICY_NAMES.holdall));
byId("overall").hidden = index.names.length === 1;
byId("overall-totals").append(totalsTable(index.totals));

select("conversation").addEventListener("change", showConversation);
for (const id of ["budget", "policy"]) select(id).addEventListener("change", showResult);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", showResult);
input("zoom").addEventListener("change", drawTokens);
input("call-number").addEventListener("change", () => pick(input("call-number").valueAsNumber - 1));
input("call-slider").addEventListener("input", () => pick(input("call-slider").valueAsNumber - 1));
input("search").addEventListener("input", showSearch);
for (const [id, target] of Object.entries(JUMPS))
  byId(id).addEventListener("click", () => target() >= 0 && pick(target()));
showConversation();
