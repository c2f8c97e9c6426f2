// A real Ollama server on loopback, with a small model. Its store of models is kept between runs.
import { execFile, spawn } from "node:child_process";
import { createWriteStream, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";

export const OLLAMA_MODEL = "smollm";

const HUB = process.env.HF_ENDPOINT || "https://huggingface.co";
const SOURCE = `${HUB}/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main`;
const FILES = [
  "config.json",
  "tokenizer.json",
  "tokenizer_config.json",
  "special_tokens_map.json",
  "model.safetensors",
];
const HOME = join(process.env.HF_HOME || join(homedir(), ".cache"), "holdall", "ollama");

/** The model's own chat template, with tools and calls, which the server refuses for a template that lacks them. */
const MODELFILE = `FROM .
TEMPLATE """{{- if .Tools }}<|im_start|>system
Tools: {{ range .Tools }}{{ .Function.Name }} {{ end }}<|im_end|>
{{ end }}{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ range .ToolCalls }}<tool_call>{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
`;

async function createModel(env) {
  const cwd = mkdtempSync(join(tmpdir(), "holdall-ollama-"));
  try {
    for (const name of FILES) {
      const { ok, status, body } = await fetch(`${SOURCE}/${name}`);
      if (!ok) throw new Error(`${SOURCE}/${name} answered ${status}.`);
      await pipeline(body, createWriteStream(join(cwd, name)));
    }
    writeFileSync(join(cwd, "Modelfile"), MODELFILE);
    await promisify(execFile)(process.env.HOLDALL_TEST_OLLAMA, ["create", OLLAMA_MODEL], { cwd, env });
    writeFileSync(join(HOME, OLLAMA_MODEL), MODELFILE);
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

/** The first run downloads the model, 270 MB. Returns the server's `origin`, and `stop`. */
export async function startOllama() {
  mkdirSync(HOME, { recursive: true });
  const env = { HOME, OLLAMA_NO_CLOUD: "1", OLLAMA_NOPRUNE: "1", OLLAMA_HOST: "127.0.0.1:0" };
  const child = spawn(process.env.HOLDALL_TEST_OLLAMA, ["serve"], { env, stdio: ["ignore", "ignore", "pipe"] });
  // On this signal it also stops the process that runs the model.
  const stop = () => void child.kill("SIGTERM");
  try {
    const host = await new Promise((resolve, reject) => {
      child.stderr.on("data", (text) => {
        const [, listening] = /Listening on ([\d.:]+)/.exec(text) ?? [];
        if (listening) resolve(listening);
      });
      child.on("error", reject).on("exit", () => reject(new Error("Ollama did not start.")));
    });
    if (!existsSync(join(HOME, OLLAMA_MODEL))) await createModel({ ...env, OLLAMA_HOST: host });
    return { origin: `http://${host}`, stop };
  } catch (error) {
    stop();
    throw error;
  }
}
