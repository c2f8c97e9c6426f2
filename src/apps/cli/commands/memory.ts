import { Command, Option } from "commander";
import { describe, HoldallError } from "../../../base/errors.ts";
import { dayOf } from "../../../base/text/day.ts";
import type { Fact, Memory } from "../../../engine/index.ts";
import { type SearchFlags, withEmbedderFlags, withSearchFlags } from "../embedder-flags.ts";
import { duration } from "../flags.ts";
import { readText } from "../input/read-text.ts";
import { endpointOf, type ModelFlags, withEndpointFlags } from "../model-flags.ts";
import { print, printList, printPassages, printResult } from "../terminal.ts";
import { type EngineFlags, existingStore, type StoreFlags, storeCommand, withEngine } from "../with-engine.ts";

type Flags<Own = unknown> = StoreFlags & EngineFlags & Own;

function withMemory<T>(flags: Flags, work: (memory: Memory) => Promise<T>): Promise<T> {
  return withEngine(flags, (engine) => work(engine.memory({ user: flags.user })));
}

function printFacts(flags: StoreFlags, facts: Fact[]): void {
  const stateOf = ({ kind, pinned, supersededAt, expiresAt }: Fact): string =>
    supersededAt ? "superseded" : expiresAt && expiresAt <= new Date() ? "expired" : pinned ? `pinned ${kind}` : kind;
  const rows = facts.map((fact) => [fact.id, stateOf(fact), dayOf(fact.at), fact.key ?? "", fact.text]);
  printList(flags, facts, [["id", "kind", "date", "key", "text"], ...rows], "No facts.");
}

export function memoryCommand(): Command {
  const command = new Command("memory").description("keep, search and edit what is known about a user");

  withEmbedderFlags(storeCommand(command, "remember <text...>", "store a fact"))
    .addOption(
      new Option("--kind <kind>", "preferences come first in every conversation").choices(["fact", "preference"]),
    )
    .option("--key <key>", "what it is about; a new value for a key supersedes the old one")
    .option("--ttl <duration>", "let it expire, for instance after 7d", duration)
    .option("--pinned", "put it in every request")
    .action(
      async (words: string[], flags: Flags<Partial<Pick<Fact, "kind" | "key" | "pinned">> & { ttl?: number }>) => {
        const { kind, key, pinned, ttl: ttlMs } = flags;
        const fact = await withMemory(flags, (memory) =>
          memory.remember(words.join(" "), { kind, key, pinned, ttlMs }),
        );
        printResult(flags, fact, `Remembered as ${fact.id}.`);
      },
    );

  withEndpointFlags(
    storeCommand(command, "extract <session>", "have a model find facts in a session's new user messages"),
  )
    .requiredOption("--model <name>", "the model that reads them")
    .action(async (id: string, flags: Flags<ModelFlags>) => {
      const { openAiLlm } = await import("../../../adapters/models/openai.ts");
      const options = { ...existingStore(flags), llm: openAiLlm(endpointOf(flags)) };
      printFacts(flags, await withMemory(options, (memory) => memory.extract(id)));
    });

  withEmbedderFlags(
    storeCommand(command, "import [file]", "read facts from Markdown or JSON (default: standard input)"),
  )
    .option("--replace", "forget the facts that the file lacks")
    .action(async (file: string | undefined, flags: Flags<{ replace?: boolean }>) => {
      const { text } = await readText(file);
      const counts = await withMemory(flags, (memory) => memory.import(text, { replace: flags.replace }));
      printResult(
        flags,
        counts,
        `${counts.added} added, ${counts.unchanged} unchanged, ${counts.forgotten} forgotten.`,
      );
    });

  withSearchFlags(storeCommand(command, "search <query...>", "search facts and past conversations"))
    .option("--no-conversations", "search facts only")
    .action(async (words: string[], flags: Flags<SearchFlags & { conversations: boolean }>) => {
      const { budget, limit, conversations } = flags;
      const search = (memory: Memory): ReturnType<Memory["search"]> =>
        memory.search(words.join(" "), { budget, limit, conversations });
      printPassages(flags, await withMemory(existingStore(flags), search));
    });

  storeCommand(command, "list", "list the current facts")
    .option("--history", "superseded and expired ones too")
    .action(async (flags: Flags<{ history?: boolean }>) => {
      const facts = await withMemory(existingStore(flags), (memory) => memory.list({ history: flags.history }));
      printFacts(flags, facts);
    });

  storeCommand(command, "export", "print the facts as Markdown to edit, or with their history as JSON")
    .option("--all", "everything stored about the user, sessions included, as JSON")
    .action(async (flags: Flags<{ all?: boolean }>) => {
      const as = flags.all ? "all" : flags.json ? "json" : "markdown";
      print((await withMemory(existingStore(flags), (memory) => memory.export(as))).trimEnd());
    });

  storeCommand(command, "forget [id]", "remove a fact from search, notes and summaries")
    .option("--key <key>", "instead of an id: every value that this key has had")
    .action(async (id: string | undefined, flags: Flags<{ key?: string }>) => {
      const which = { id, key: flags.key } as { id: string };
      const facts = await withMemory(existingStore(flags), (memory) => memory.forget(which));
      printResult(flags, facts, facts.map(({ text }) => `Forgot: ${text}`).join("\n"));
    });

  storeCommand(command, "erase", "delete all of a user's facts and sessions for good")
    .option("--yes", "confirm it")
    .action(async (flags: Flags<{ yes?: boolean }>) => {
      if (!flags.yes)
        throw new HoldallError(
          "INVALID_OPTIONS",
          `This deletes every fact and session of the user ${describe(flags.user)}. Add --yes.`,
        );
      await withMemory(existingStore(flags), (memory) => memory.erase());
      printResult(flags, { erased: flags.user }, `Erased the user ${describe(flags.user)}.`);
    });
  return command;
}
