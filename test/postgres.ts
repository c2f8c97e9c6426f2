// A real PostgreSQL server in a temporary folder, on loopback. It refuses to run as root, so root runs it as nobody.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";

export const PASSWORD = "pass-w0rd-for-tests";
const NOBODY = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

export const PGBOUNCER = process.env.HOLDALL_TEST_PGBOUNCER ?? "/usr/sbin/pgbouncer";

const program = (name) => join(process.env.HOLDALL_TEST_POSTGRES_BIN, name);

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

function ownFolder() {
  const folder = mkdtempSync(join(tmpdir(), "holdall-pg-"));
  if (NOBODY) chownSync(folder, NOBODY.uid, NOBODY.gid);
  return folder;
}

export async function startPostgres() {
  const [folder, port] = [ownFolder(), await freePort()];
  const run = (name, ...args) =>
    execFileSync(program(name), ["-D", "data", ...args], { ...NOBODY, cwd: folder, stdio: "ignore" });
  writeFileSync(join(folder, "password"), PASSWORD);
  run(
    "initdb",
    "-U",
    "holdall",
    "--pwfile=password",
    "--auth=scram-sha-256",
    "--encoding=UTF8",
    "--locale=C",
    "--no-sync",
  );
  const start = () => run("pg_ctl", "start", "-l", "log", "-o", `-p ${port} -h 127.0.0.1 -k ''`);
  // An immediate stop is a crash: the next start recovers from the log.
  const crash = () => run("pg_ctl", "stop", "-m", "immediate");
  start();
  return {
    url: `postgres://holdall:${PASSWORD}@127.0.0.1:${port}/postgres`,
    start,
    crash,
    remove() {
      crash();
      rmSync(folder, { recursive: true });
    },
  };
}

/** PgBouncer in transaction mode, with two server connections for all its clients. */
export async function startPooler(url) {
  const [folder, port, pooled] = [ownFolder(), await freePort(), new URL(url)];
  const settings = `listen_addr=127.0.0.1\nlisten_port=${port}\nunix_socket_dir=\nauth_type=any\npool_mode=transaction\ndefault_pool_size=2`;
  writeFileSync(
    join(folder, "ini"),
    `[databases]\npostgres=host=127.0.0.1 port=${pooled.port} user=holdall password=${PASSWORD}\n[pgbouncer]\n${settings}\n`,
  );
  const child = spawn(PGBOUNCER, ["ini"], { ...NOBODY, cwd: folder });
  await new Promise((resolve, reject) => {
    child.stderr.on("data", (text) => /process up/.test(text) && resolve());
    child.on("exit", () => reject(new Error("PgBouncer did not start.")));
  });
  pooled.port = port;
  return {
    url: pooled.href,
    remove() {
      child.kill("SIGKILL");
      rmSync(folder, { recursive: true });
    },
  };
}

export async function query(url, text) {
  const client = new pg.Client(url);
  await client.connect();
  return client.query(text).finally(() => client.end());
}
