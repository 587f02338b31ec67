import { after } from "node:test";
import { lazy } from "../../src/support/lazy.ts";
import { startPostgres } from "../support/postgres.js";

/** One server for the test file, started when it is first needed. */
export const postgres = lazy(startPostgres);
after(async () => (await postgres.ifStarted())?.stop());

export async function newDatabase() {
  const server = await postgres();
  const { name, url } = await server.createDatabase();
  return { name, url, sql: async (text) => (await server.query(text, name)).rows };
}
