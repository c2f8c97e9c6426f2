import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const onPath = (name) => (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));

export const CHROMIUM =
  process.env.HOLDALL_TEST_CHROMIUM || ["chromium", "google-chrome"].flatMap(onPath).find((path) => existsSync(path));

export async function launchChromium() {
  const { chromium } = await import("playwright-core");
  // No host name resolves, so neither the browser nor a page can reach the network.
  const args = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  return chromium.launch({ executablePath: CHROMIUM, args });
}
