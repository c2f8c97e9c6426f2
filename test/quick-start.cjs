// Loaded first by the workers and by most processes that they start. Both changes are for Node 20, and only save time.
if (process.versions.node.startsWith("20.")) {
  // Tests run much code briefly, so most of what V8 optimises by default never repays it. This is 15 times the default.
  require("node:v8").setFlagsFromString("--interrupt-budget=1000000");

  // Node reads each ES module with this function, in four trips to its pool of threads. One call takes far less CPU.
  const { promises, readFileSync } = require("node:fs");
  const { readFile } = promises;
  const isModule = (path) => path instanceof URL && /\.m?js$/.test(path.pathname);
  promises.readFile = async (path, options) => (isModule(path) ? readFileSync(path, options) : readFile(path, options));
}
