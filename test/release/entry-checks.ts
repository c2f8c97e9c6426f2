// Real work for each entry point of an installed package.
import { expect } from "vitest";
import { chatServer } from "../chat-server.ts";
import { has } from "../needs.ts";
import { readsInSteps, strictProvider } from "../strict-provider.ts";

const endpoint = (origin) => ({ OPENAI_BASE_URL: `${origin}/v1`, OPENAI_API_KEY: "test", MODEL: "local-model" });

const frameworkExample = (name) => async (project) => {
  const decide = (call) => (call <= 30 ? { name: "read_page", args: { page: call } } : { text: "Page 17." });
  const { origin } = await strictProvider({ decide });
  expect(await project.node([`examples/${name}.mjs`], endpoint(origin))).toMatch(/^Cut from .*Page 17\.\n$/s);
};

/** These need no optional peer. */
export const PLAIN_ENTRIES = {
  async "."(project) {
    const { report, counted } = await project.call(async (load) => {
      const [{ pack, countTokens }, { readFileSync }] = [await load("holdall"), await load("node:fs")];
      const format = "openai-chat";
      const { request, report } = pack(JSON.parse(readFileSync("examples/incident.json")), { format, budget: 3000 });
      return { report, counted: countTokens(request, { format }) };
    });
    expect(report.tokens.before).toBeGreaterThan(3000);
    expect(report.tokens.after).toBeLessThanOrEqual(3000);
    expect(counted).toBe(report.tokens.after);
  },
  async "./engine"(project) {
    const request = await project.call(async (load) => {
      const engine = await (await load("holdall/engine")).openEngine({ store: "library.db" });
      const session = engine.session({ user: "u", id: "s", format: "openai-chat", budget: 3000 });
      await session.pin("Use tabs.");
      const { request } = await session.prepare([{ role: "user", content: "Hello." }]);
      await engine.close();
      return request;
    });
    expect(JSON.stringify(request)).toMatch(/Use tabs\..*Hello\./);
  },
  async "./router"(project) {
    expect(await project.node(["examples/route.mjs", "Where is my parcel?"])).toContain("Session delivery");
  },
  async "./fetch"(project) {
    const { origin } = await strictProvider({ window: 2500, decide: readsInSteps(8) });
    expect(await project.node(["examples/fetch.mjs"], endpoint(origin))).toMatch(/, cut\n.*Done\.\n$/s);
  },
  async "./openai"(project) {
    const { baseURL } = await chatServer(({ messages }) => messages.at(-1).content.toUpperCase());
    const ask = async (load, baseURL) =>
      (await load("holdall/openai")).openAiLlm({ model: "m", baseURL })({ system: "s", prompt: "hi", maxTokens: 9 });
    expect(await project.call(ask, baseURL)).toMatchObject({ text: "HI" });
  },
  async "./package.json"(project) {
    const version = await project.node(["--input-type=commonjs", "--print", 'require("holdall/package.json").version']);
    expect(await project.holdall(["--version"])).toBe(version);
  },
};

export const PEER_ENTRIES = {
  "./ai-sdk": frameworkExample("ai-sdk"),
  "./openai-agents": frameworkExample("openai-agents"),
  "./langchain": frameworkExample("langchain"),
  async "./local"(project, { skip }) {
    skip(!has("model"));
    const [near, far] = await project.call(async (load) => {
      const embedder = await (await load("holdall/local")).localEmbedder();
      const [car, ...others] = await embedder.embed(["a car", "an automobile", "a poem"], "passage");
      return others.map((other) => other.reduce((sum, value, i) => sum + value * car[i], 0));
    });
    expect(near).toBeGreaterThan(far + 0.2);
  },
};
