// Connections to PostgreSQL. Nothing is set on one outside a transaction, so a transaction-mode pooler may sit between.
import type { PostgresPool, PostgresPoolClient } from "kysely";
import pg from "pg";

const CONNECT_TIMEOUT_MS = 10_000;
/** A server that has gone silent sends no error. */
const QUERY_TIMEOUT_MS = 60_000;

/** The errors that came from the driver or the network, and so are no fault of Holdall's. */
const raised = new WeakSet<object>();

export const isDriverError = (error: unknown): error is Error & { code?: string } =>
  error instanceof Error && raised.has(error);

/** The server could not be reached, went away, or is starting or stopping. */
export function isDisconnection(error: unknown): boolean {
  return isDriverError(error) && (!(error instanceof pg.DatabaseError) || /^(08|57P0|53300)/.test(error.code ?? ""));
}

function raise(error: Error): never {
  raised.add(error);
  throw error;
}

export function connectionPool(connectionString: string, size: number): PostgresPool {
  const types = new pg.TypeOverrides();
  // Every bigint here is a time or a count.
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString,
    types,
    max: size,
    fallback_application_name: "holdall",
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: QUERY_TIMEOUT_MS,
    keepAlive: true,
    allowExitOnIdle: true,
  });
  // A lost connection is reported to the query that meets it. Unheard, these events would end the process.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));

  return {
    end: () => pool.end(),
    async connect() {
      const client = await pool.connect().catch(raise);
      let lost: Error | undefined;
      const query = async (text: string, values: unknown[]): Promise<unknown> => {
        if (lost) throw lost;
        return client.query(text, values).catch((error: Error) => {
          raised.add(error);
          if (isDisconnection(error)) lost = error;
          throw error;
        });
      };
      return { query, release: () => client.release(lost) } as PostgresPoolClient;
    },
  };
}
