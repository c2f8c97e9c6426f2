import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { has } from "../needs.ts";
import { GIVEN } from "./given.ts";
import { openSandbox } from "./sandbox.ts";
import { runScripts } from "./scripts.ts";
import { probeMcp, probeProxy } from "./servers.ts";
import { stepsOf } from "./steps.ts";

/** What the reader types, where a command waits for it. */
const TYPED = { " chat ": "Hello.\n", " --ask ": "y\n" };
const typedFor = (command) => Object.entries(TYPED).find(([sign]) => command.includes(sign))?.[1];

const RUNNERS = {
  command: ({ exports, text }, sandbox) => sandbox.start(sandbox.redirect(exports + text), typedFor(text)).done,
  server: probeProxy,
  mcp: probeMcp,
  /** A sample may leave lines out, and `…` stands for any part of one. */
  output({ text }, { printed }) {
    for (const part of text.split(/[\n…]/)) expect(printed).toContain(part.trim());
  },
  /** A sample's values may be made up, but not its fields. */
  jsonOutput({ text }, { printed }) {
    const fields = JSON.stringify(JSON.parse(text)).match(/"\w+":/g);
    expect(fields, "JSON that is input needs its file's name after the language").not.toBeNull();
    for (const field of fields) expect(printed).toContain(field);
  },
};

/** Writes the page's files, then runs its blocks in order. All its JavaScript runs where the first of it stands. */
export async function runPage(page, markdown) {
  const steps = stepsOf(page, markdown).filter(({ exempt, needs }) => !exempt && needs.every(has));
  if (GIVEN[page]) steps.unshift({ kind: "script", place: "given", line: 1, text: GIVEN[page], needs: [] });
  // The examples' own processes may not download it.
  if (steps.some(({ needs }) => needs.includes("model"))) await (await import("holdall/local")).localEmbedder();

  const sandbox = await openSandbox();
  const ofKind = (wanted) => steps.filter(({ kind }) => kind === wanted);
  for (const { language, file, text } of ofKind("file")) {
    if (language === "json") JSON.parse(text);
    writeFileSync(join(sandbox.cwd, file), `${text}\n`);
  }
  const scripts = ofKind("script");
  for (const step of steps) {
    try {
      if (step === scripts[0]) await runScripts(scripts, sandbox);
      else await RUNNERS[step.kind]?.(step, sandbox, markdown);
      expect(sandbox.refused(), "addresses that are not mocks").toBe("");
      expect(sandbox.provider.refusals(), "requests that the provider refused").toEqual([]);
    } catch (error) {
      error.message = `${step.kind === "script" ? page : step.place}: ${error.message}`;
      throw error;
    }
  }
}
