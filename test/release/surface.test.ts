// All that a program may rely on, read from the built product. After a deliberate change: npx vitest run surface -u
import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { Command } from "commander";
import { expect, onTestFinished, test, vi } from "vitest";
import { listen } from "../chat-server.ts";
import { MAIN, scratchFolder } from "../cli.ts";
import { inNewProcess } from "../engines.ts";
import { serve } from "../proxies.ts";
import { typeReports } from "./type-reports.ts";

const { exports, bin } = JSON.parse(readFileSync("package.json", "utf8"));
const ENTRIES = Object.keys(exports).filter((entry) => exports[entry].types);

const matches = (text, file) => expect.soft(text).toMatchFileSnapshot(`surface/${file}`);
const lines = (list) => `${list.join("\n")}\n`;

/** The distinct matches in the built code of these folders. */
function inBuilt(pattern, folders = [""]) {
  const files = folders.flatMap((folder) =>
    readdirSync(`dist/${folder}`, { recursive: true }).map((file) => `dist/${folder}/${file}`),
  );
  const code = files.filter((file) => file.endsWith(".js")).map((file) => readFileSync(file, "utf8"));
  return [...new Set(code.join("\n").match(pattern))].sort();
}

test("entry points and their values", async () => {
  const list = async (entries) => {
    // Vitest would rewrite a plain `import()`.
    const load = new Function("name", "return import(name)");
    const modules = await Promise.all(entries.map((entry) => load(`holdall${entry.slice(1)}`)));
    console.log(JSON.stringify(modules.map((module) => Object.keys(module).join(", "))));
  };
  const names = await inNewProcess(list, ENTRIES);
  const rows = Object.keys(exports).map(
    (entry) => `holdall${entry.slice(1)}: ${names[ENTRIES.indexOf(entry)] ?? "JSON"}`,
  );
  await matches(lines([...rows, `Programs: ${Object.keys(bin)}`]), "exports.txt");
});

test("types", async () => {
  const reports = typeReports(
    ENTRIES.map((entry) => exports[entry].types),
    scratchFolder(),
  );
  for (const [i, entry] of ENTRIES.entries()) await matches(reports[i], `types/${entry.slice(2) || "holdall"}.txt`);
});

test("commands", async () => {
  const parse = vi.spyOn(Command.prototype, "parseAsync").mockResolvedValue(undefined);
  await import(MAIN);
  const row = (term, { description, defaultValue, argChoices, mandatory, conflictsWith = [] }) => {
    // Most defaults are the library's, which only the help's words give.
    const fallback = defaultValue ?? /\(default: (.*)\)$/.exec(description)?.[1];
    const facts = [
      mandatory && "required",
      argChoices && `one of ${argChoices.join(", ")}`,
      /may be repeated/.test(description) && "repeatable",
      conflictsWith.length > 0 && `not with ${conflictsWith.join(", ")}`,
      fallback !== undefined && `default: ${fallback}`,
    ];
    return `  ${term.padEnd(30)} ${facts.filter(Boolean).join("; ")}`.trimEnd();
  };
  const describe = (command, path) => [
    [...path, [command.name(), ...command.aliases()].join("|")].join(" "),
    ...command.registeredArguments.map((each) =>
      row((each.required ? "<%>" : "[%]").replace("%", each.name() + (each.variadic ? "..." : "")), each),
    ),
    ...command.options.map((each) => row(each.flags, each)).sort(),
    "",
    ...command.commands.flatMap((child) => describe(child, [...path, command.name()])),
  ];
  await matches(describe(parse.mock.contexts[0], []).join("\n"), "commands.txt");
});

test("the proxy's routes and headers", async () => {
  const { routeOf } = await import(resolve("dist/adapters/http/route.js"));
  const { FORMATS, wireOf } = await import(resolve("dist/core/formats/wires.js"));
  const { origin } = await serve(await listen((_, response) => response.end("Relayed.")), ["--budget", "3k"]);
  const own = inBuilt(/(?<=")\/holdall\/[^"]*/g, ["apps/proxy"]);
  const samples = ["chat/completions", "responses", "messages", "messages/count_tokens", "embeddings"]
    .concat(["generateContent", "streamGenerateContent", "countTokens"].map((verb) => `models/m:${verb}`))
    .map((path) => `/v1/${path}`);
  const answers = [];
  for (const path of [...own, ...samples])
    for (const method of ["GET", "POST"]) {
      const reply = await fetch(origin + path, { method });
      const read = reply.headers.has("holdall-status") ? `Read as ${routeOf(method, path).format}.` : undefined;
      const text = await reply.text();
      // Programs rely on the metrics' names and types, not on their values.
      const metrics = text.match(/(?<=^# TYPE ).*/gm)?.join(", ");
      answers.push(`  ${method} ${path}: ${reply.status} ${read ?? metrics ?? text}`);
    }
  const indented = (list) => list.map((each) => `  ${each}`);
  await matches(
    lines([
      "Paths that are packed",
      // No list of samples would notice a new one.
      ...indented(FORMATS.flatMap((format) => wireOf(format).endpoint?.path ?? []).sort()),
      "Answers",
      ...answers,
      "Headers",
      ...indented(inBuilt(/(?<!type: ")(?<=")holdall-[a-z-]+(?=")/g, ["apps/proxy", "adapters/http"])),
    ]),
    "proxy.txt",
  );
});

test("codes and environment variables", async () => {
  const errors = inBuilt(/(?<=HoldallError\(\s*")[A-Z_]+/g);
  const reasons = inBuilt(/(?<=reason: ")[A-Z_]+(?=")/g);
  const warnings = inBuilt(/(?<=(code: |warnAt\(.*, )")[A-Z_]+(?=")/g);
  const variables = inBuilt(/(?<=process\.env\.)\w+|\b[A-Z_]+(?=[A-Z_, ]* } = process\.env)/g);
  const groups = {
    Errors: errors,
    Warnings: warnings,
    "Other values of holdall-reason": reasons,
    Environment: variables,
  };
  await matches(lines(Object.entries(groups).map(([name, list]) => [name, ...list].join("\n  "))), "codes.txt");
});

test("MCP tools", async () => {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [MAIN, "mcp", "--store", ":memory:"] }),
  );
  onTestFinished(() => client.close());
  const offer = { server: client.getServerVersion().name, ...(await client.listTools()) };
  await matches(`${JSON.stringify(offer, null, 2)}\n`, "mcp.txt");
});
