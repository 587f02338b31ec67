import assert from "node:assert/strict";
import { test } from "node:test";
import { sql } from "../../src/blocks/sql.ts";
import { blockBench } from "../support/blocks.js";
import { needsMariadb, startMariadb } from "../support/mariadb.js";
import { needsOpenssl, selfSignedCertificate } from "../support/mock-server.js";
import { needsPostgres, startPostgres } from "../support/postgres.js";

async function assertModes(target) {
  const run = (ssl) => blockBench().run(sql, { host: "127.0.0.1", ssl, ...target });
  const isEncrypted = async (ssl) => /^TLS/.test(Object.values((await run(ssl)).outputs.rows[0]).at(-1));
  assert.deepEqual(
    [await isEncrypted("require"), await isEncrypted("prefer"), await isEncrypted(false)],
    [true, true, false],
  );
  assert.match((await run("verify-ca")).failure, /self.signed/);
  assert.match((await run("yes")).failure, target.engine === "mariadb" ? /only to a host name/ : /self.signed/);
}

test("MariaDB is reached over TLS, and verified when asked", { ...needsMariadb, ...needsOpenssl }, async (t) => {
  const { key, cert } = selfSignedCertificate();
  const { port, stop } = await startMariadb([`--ssl-key=${key}`, `--ssl-cert=${cert}`]);
  t.after(stop);
  await assertModes({
    engine: "mariadb",
    port,
    username: "root",
    database: "mysql",
    sql: "SHOW STATUS LIKE 'Ssl_version'",
  });
});

test("PostgreSQL is reached over TLS, and verified when asked", { ...needsPostgres, ...needsOpenssl }, async (t) => {
  const { port, serveTls, stop } = await startPostgres();
  t.after(stop);
  await serveTls(selfSignedCertificate());
  const text = "SELECT version FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
  await assertModes({ engine: "postgresql", port, username: "postgres", database: "postgres", sql: text });
});
