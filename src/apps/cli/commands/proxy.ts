// The two commands that start the proxy, serve and run. A flag that is added to `proxyFlags` reaches both.
import { once } from "node:events";
import { Command, InvalidArgumentError, Option } from "@commander-js/extra-typings";
import { HoldallError } from "../../../base/errors.ts";
import { DAY_MS } from "../../../engine/options.ts";
import { logLineOf } from "../../proxy/call.ts";
import type { Users } from "../../proxy/caller.ts";
import type { EditorSettings } from "../../proxy/options.ts";
import type { ProxyOptions } from "../../proxy/server.ts";
import { upstreamOf } from "../../proxy/upstream.ts";
import { duration, type FlagsOf, parseWholeNumber, repeatable, wholeNumber, withFlags } from "../flags.ts";
import { EMBEDDER_FLAGS, ENDPOINT_HELP, endpointOf } from "../model-flags.ts";
import { budgetFlag, PACKING_FLAGS, packingOptions } from "../packing-flags.ts";
import { print, remark } from "../terminal.ts";

const MOST_BODY_MEGABYTES = 480;
const CHOOSE_USERS = `--store needs --users, which says how users are told apart.
With --users by-name, holdall-user alone names the user, so memory outlasts a change of API key, but whoever can call the proxy can name any user.
With --users by-key, each API key has users of its own, as in earlier releases, so no key reaches another's data, but a new key starts with no memory.`;

function port(text: string): number {
  if (/^\d+$/.test(text) && Number(text) < 65_536) return Number(text);
  throw new InvalidArgumentError("It must be a number up to 65535.");
}

function megabytes(text: string): number {
  const count = Number(/^(\d+) ?(?:mb?)?$/i.exec(text)?.[1]);
  if (count >= 1 && count <= MOST_BODY_MEGABYTES) return count;
  throw new InvalidArgumentError(`It must be a number of megabytes up to ${MOST_BODY_MEGABYTES}.`);
}

/** A model's name may hold colons and slashes, but no comma or equals sign. A comma inside a number is followed by digits alone. */
function modelBudgets(text: string, earlier: Record<string, number> = {}): Record<string, number> {
  const pairs = text.split(/,(?=[^,=]*=)/).map((pair): [string, number] => {
    const [, model, tokens = ""] = /^\s*([^=\s]+)\s*=(.*)$/.exec(pair) ?? [];
    const budget = parseWholeNumber(tokens);
    if (model && budget) return [model, budget];
    throw new InvalidArgumentError("It must be a model's name and its tokens, such as gpt-5-mini=32k.");
  });
  return { ...earlier, ...Object.fromEntries(pairs) };
}

function proxyFlags(defaults: { port: number; users?: Users; budget?: string }) {
  const users = new Option("--users <way>", "with --store: tell users apart by name alone, or by API key and name");
  const listening = new Command()
    .option("--port <n>", "the port to listen on; 0 takes a free one", port, defaults.port)
    .option("--host <address>", "the address to listen on; any but loopback needs HOLDALL_TOKEN", "127.0.0.1")
    .option("--max-body <megabytes>", "the largest body to accept, also after decompression", megabytes, 64)
    .option("--dry-run", "forward every request untouched, and report what packing would have done")
    .option("--record <folder>", "save the requests there, without keys or headers, for holdall replay");
  const budgets = budgetFlag(defaults.budget).option(
    "--budgets <model=tokens>",
    "one model's budget, ahead of --budget; may be repeated",
    modelBudgets,
  );
  const storing = new Command()
    .option("--store <location>", "keep sessions for requests with holdall-user and holdall-session headers")
    .addOption(users.choices(["by-name", "by-key"]).default(defaults.users))
    .option("--memory", "add each user's memory to their requests")
    .option("--collection <name>", "a collection of documents to draw on; may be repeated", repeatable)
    .option("--retention <duration>", "delete sessions that have been idle this long, for instance 30d", duration)
    .option("--summary-model <name>", "a model that writes summaries, at --summary-url")
    .option("--summary-url <url>", ENDPOINT_HELP.url)
    .option("--summary-context-window <tokens>", ENDPOINT_HELP.window, wholeNumber);
  return withFlags(listening, budgets, PACKING_FLAGS, storing, EMBEDDER_FLAGS);
}

type ProxyFlags = FlagsOf<ReturnType<typeof proxyFlags>>;

function engineSettings(flags: ProxyFlags): EditorSettings["engine"] {
  const { store, summaryModel: model, memory, collection: collections, retention, embedder, embedderUrl } = flags;
  const { summaryUrl: baseUrl, summaryContextWindow: contextWindow } = flags;
  if (!model && (baseUrl || contextWindow))
    throw new HoldallError("INVALID_OPTIONS", "--summary-url and --summary-context-window need --summary-model.");
  if (store === ":memory:")
    throw new HoldallError("INVALID_OPTIONS", "The proxy's processes cannot share :memory:. Give --store a path.");
  if (store === undefined && (model || memory || collections || retention || embedder))
    throw new HoldallError(
      "INVALID_OPTIONS",
      "--summary-model, --memory, --collection, --embedder and --retention need --store.",
    );
  if (store === undefined) return undefined;
  if (!flags.users) throw new HoldallError("INVALID_OPTIONS", CHOOSE_USERS);
  return {
    store,
    llm: model ? endpointOf({ model, baseUrl, contextWindow }) : undefined,
    embedder: { embedder, embedderUrl },
    retention: retention ? { days: retention / DAY_MS } : undefined,
    prepare: { memory, documents: collections && { collections } },
  };
}

/** All that the flags decide. Where requests go, and what is logged, is left to the command. */
function proxyOptionsOf(flags: ProxyFlags): Omit<ProxyOptions, "upstream" | "onCall"> {
  const { host, port, budgets, users, record } = flags;
  const engine = engineSettings(flags);
  return {
    host,
    port,
    token: process.env.HOLDALL_TOKEN || undefined,
    maxBodyBytes: flags.maxBody * 2 ** 20,
    pack: { ...packingOptions(flags), budgets },
    users,
    record,
    isDryRun: flags.dryRun === true,
    // A store would log requests as sent that never were, and pay for summaries that nobody reads.
    engine: flags.dryRun ? undefined : engine,
  };
}

/** A reader that has fallen this far behind misses lines, which would otherwise pile up in memory. */
const MOST_UNREAD_BYTES = 2 ** 20;

/** Standard output as a server's log. Other commands end when their reader leaves, but a server has requests to finish. */
function openLog(): (line: object) => void {
  let isLost = false;
  process.stderr.on("error", () => {});
  process.stdout.removeAllListeners("error").on("error", ({ code }: NodeJS.ErrnoException) => {
    if (!isLost) remark(`holdall: cannot write the log (${code}). Requests are still served.`);
    isLost = true;
  });
  return (line) => {
    if (process.stdout.writableLength < MOST_UNREAD_BYTES) print(JSON.stringify(line));
  };
}

const serving = new Command("serve")
  .description("serve the HTTP API, and a proxy that packs every request on its way to a provider")
  .option("--upstream <url>", "the provider, such as https://api.openai.com; without one, there is no proxy");

export const serveCommand = withFlags(serving, proxyFlags({ port: 8787 })).action(async (flags) => {
  const { startProxy } = await import("../../proxy/server.ts");
  const upstream = flags.upstream === undefined ? undefined : upstreamOf(flags.upstream);
  const log = openLog();
  const proxy = await startProxy({ ...proxyOptionsOf(flags), upstream, onCall: (call) => log(logLineOf(call)) });
  const stopping = new AbortController();
  const signalled = Promise.any(["SIGINT", "SIGTERM"].map((name) => once(process, name, stopping)));
  const role = upstream ? `in front of ${upstream.origin}` : "with the HTTP API alone";
  remark(`Listening on ${proxy.origin}, ${role}${flags.dryRun ? ", as a dry run" : ""}.`);
  await signalled;
  // With no listener left, a second signal ends the process at once.
  stopping.abort();
  remark("Stopping once the requests under way have finished.");
  await proxy.stop();
});

const running = new Command("run")
  .description("run claude, codex, gemini or any other command with a proxy that packs its requests")
  .usage("[options] -- <command> [arguments...]")
  .argument("<command>", "the program to run")
  .argument("[arguments...]", "its own arguments")
  .option("--upstream <url>", "where requests go (default: the base URL that the command would have used)");

// Only the command can call this proxy, and an agent's key changes whenever its login is renewed.
const RUN_FLAGS = proxyFlags({ port: 0, users: "by-name", budget: "auto, unless --room is given" });

export const runCommand = withFlags(running, RUN_FLAGS).action(async (name, args, flags) => {
  const upstream = flags.upstream === undefined ? undefined : upstreamOf(flags.upstream);
  const proxy = proxyOptionsOf({ ...flags, budget: flags.budget ?? (flags.room ? undefined : "auto") });
  const { run } = await import("../../run/run.ts");
  const { exitCode, summary } = await run(name, args, proxy, upstream);
  process.exitCode = exitCode;
  remark(summary.join("\n"));
});
