// A destination that credits a customer once for each Idempotency-Key.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import pg from "pg";

const db = new pg.Pool({ connectionString: process.env.DATABASE_URL });
await db.query(`
  CREATE TABLE IF NOT EXISTS idempotency_keys (key text PRIMARY KEY);
  CREATE TABLE IF NOT EXISTS credits (customer text NOT NULL, amount bigint NOT NULL CHECK (amount > 0))`);

async function creditOnce(key, { customer, amount }) {
  const tx = await db.connect();
  try {
    await tx.query("BEGIN");
    // A simultaneous copy waits here until the first has committed or rolled back.
    const taken = await tx.query("INSERT INTO idempotency_keys VALUES ($1) ON CONFLICT DO NOTHING", [key]);
    if (taken.rowCount === 1) {
      await tx.query("INSERT INTO credits VALUES ($1, $2)", [customer, amount]);
    }
    await tx.query("COMMIT");
  } catch (error) {
    await tx.query("ROLLBACK");
    throw error;
  } finally {
    tx.release();
  }
}

createServer(async (request, response) => {
  const key = request.headers["idempotency-key"];
  const credit = await json(request).catch(() => null);
  if (!key || !credit) return response.writeHead(400).end();
  try {
    await creditOnce(key, credit);
    response.writeHead(204).end();
  } catch (error) {
    console.error(error.message);
    response.writeHead(500).end();
  }
}).listen(process.env.PORT ?? 3000, "127.0.0.1");
