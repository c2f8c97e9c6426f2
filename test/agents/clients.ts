// How each real client is run with no account and no network, and how a model calls its tools.
import { join } from "node:path";

const PROMPT = "Read the notes one by one, then tell me the vault's code.";
const OFF = Object.fromEntries(
  [
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "DISABLE_TELEMETRY",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_AUTOUPDATER",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
  ].map((name) => [name, "1"]),
);

const claude = (setUp) => ({
  format: "anthropic",
  logs: ".claude/projects",
  setUp,
  args: ["-p", PROMPT, "--allowedTools", "Read"],
  compactArgs: ["-p", "--continue", "/compact"],
  read: (file) => ({ name: "Read", args: { file_path: file } }),
  recall: (name, args) => ({ name, args }),
});

const CODEX_CONFIG = `check_for_update_on_startup = false
web_search = "disabled"
sandbox_mode = "danger-full-access"
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
`;
/** Newer models are given one tool, whose argument is code that calls the others. */
const isInCode = (body) => JSON.stringify([body.tools, body.input[0]]).includes('"name":"exec"');
const inCode = (name, args) => ({ name: "exec", code: `text(await tools.${name}(${JSON.stringify(args)}));` });
const codex = (setUp, ...options) => ({
  format: "openai-responses",
  logs: ".codex/sessions",
  setUp,
  args: ["exec", "--skip-git-repo-check", ...options, PROMPT],
  compactArgs: [
    "exec",
    "--skip-git-repo-check",
    ...options,
    "-c",
    "model_auto_compact_token_limit=1000",
    "resume",
    "--last",
    "Go on.",
  ],
  read(file, body) {
    const args = { cmd: `cat ${file}`, login: false };
    return isInCode(body) ? inCode("exec_command", args) : { name: "exec_command", args };
  },
  recall(name, args, body) {
    if (isInCode(body)) return inCode(name, args);
    const [, namespace, member] = /^(.*?)(?:\.|__)(holdall_recall)$/.exec(name);
    return { namespace, name: member, args };
  },
});

/** By the command's name, its cases. `setUp` gives the variables, and the user's files, that lead it to the provider. */
export const CLIENTS = {
  claude: {
    "with the upstream in the environment": claude((origin) => ({
      env: { ...OFF, ANTHROPIC_API_KEY: "test-key", ANTHROPIC_BASE_URL: origin },
      files: {},
    })),
    "with the upstream in its settings": claude((origin) => ({
      env: OFF,
      files: {
        ".claude/settings.json": JSON.stringify({
          env: { ANTHROPIC_BASE_URL: origin, ANTHROPIC_AUTH_TOKEN: "test-key" },
        }),
      },
    })),
  },
  codex: {
    "with its own provider and default model": codex((origin) => ({
      env: { CODEX_API_KEY: "test-key", OPENAI_BASE_URL: `${origin}/leftover/v1` },
      files: { ".codex/config.toml": `${CODEX_CONFIG}openai_base_url = "${origin}/v1"\n` },
    })),
    "with a provider from its settings, and a model that calls tools directly": codex(
      (origin) => ({
        env: { GATEWAY_KEY: "test-key" },
        files: {
          ".codex/config.toml": `${CODEX_CONFIG}model_provider = "gateway"
model_providers.gateway = { name = "Gateway", base_url = "${origin}/v1", env_key = "GATEWAY_KEY" }
`,
        },
      }),
      "--model",
      "gpt-5.4",
    ),
  },
  gemini: {
    "with the upstream in its .env": {
      format: "gemini",
      logs: ".gemini/tmp",
      // Past 256 kB of history it shortens old results itself, and no recall can bring those back.
      lines: 12,
      setUp: (origin) => ({
        env: { GEMINI_API_KEY: "test-key", GEMINI_TELEMETRY_ENABLED: "false", GEMINI_CLI_TRUST_WORKSPACE: "true" },
        files: {
          [join(".gemini", ".env")]: `GOOGLE_GEMINI_BASE_URL=${origin}\n`,
          [join(".gemini", "settings.json")]: JSON.stringify({
            privacy: { usageStatisticsEnabled: false },
            general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
            tools: { useRipgrep: false },
            // After 30 steps it would ask another model whether the first is stuck.
            model: { disableLoopDetection: true },
          }),
        },
      }),
      args: ["-m", "gemini-3-pro-preview", "-p", PROMPT],
      compactArgs: ["-m", "gemini-3-pro-preview", "--resume", "latest", "-p", "Go on."],
      // Without a terminal it does not wait for /compress.
      compactFiles: { ".gemini/settings.json": JSON.stringify({ model: { compressionThreshold: 0.01 } }) },
      read: (file) => ({ name: "read_file", args: { file_path: file } }),
      recall: (name, args) => ({ name, args }),
    },
  },
};
