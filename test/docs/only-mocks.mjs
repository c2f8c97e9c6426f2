// Loaded into every example's process, so that an address which was not redirected fails before it is called.
import { appendFileSync } from "node:fs";
import { Socket } from "node:net";

const { connect } = Socket.prototype;
const { MOCK_ADDRESSES, REFUSED_LOG } = process.env;

Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const { host, port } = typeof first === "object" ? first : { port: first, host: second };
  if (MOCK_ADDRESSES.split(" ").includes(`${host}:${port}`)) return connect.apply(this, args);
  // The error alone is not enough: Holdall carries on when a summary or an embedding fails.
  appendFileSync(REFUSED_LOG, `${host}:${port}\n`);
  throw new Error(`${host}:${port} is not a mock.`);
};
