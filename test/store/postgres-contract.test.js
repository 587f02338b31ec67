import { PostgresStore } from "../../src/store/postgres/postgres-store.ts";
import { needsPostgres } from "../support/postgres.js";
import { storeContract } from "./contract.js";
import { newDatabase } from "./database.js";

storeContract(async () => {
  const { url } = await newDatabase();
  return () => new PostgresStore(url);
}, needsPostgres);
