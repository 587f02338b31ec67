import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { SILENCE_MS } from "../../src/store/postgres/database.ts";
import { needsOpenssl, selfSignedCertificate } from "../support/mock-server.js";
import { needsPostgres, startPostgres } from "../support/postgres.js";
import { scratchProject } from "../support/scratch.js";
import { stepgate } from "../support/server.js";
import { postgres } from "./database.js";

/** What `stepgate runs` complains of, if anything. */
async function complaintAt(address, parameters) {
  const env = { WORKFLOWS_DATABASE_URL: `postgres://postgres:hunter2@${address}/postgres?${parameters}` };
  const { code, stderr } = await stepgate(scratchProject({ env }), "runs");
  assert.doesNotMatch(stderr, /hunter2/);
  return code === 0 ? "" : stderr;
}

test("each failure of TLS names a setting that mends it", { ...needsPostgres, ...needsOpenssl }, async (t) => {
  const { port, query, serveTls, stop } = await startPostgres();
  t.after(stop);
  const complaint = (parameters, host = "127.0.0.1") => complaintAt(`${host}:${port}`, parameters);
  assert.match(await complaint("sslmode=prefer"), /does not support SSL.*sslmode=disable/);
  assert.equal(await complaint("sslmode=disable"), "");

  const certificate = selfSignedCertificate();
  await serveTls(certificate);
  assert.match(await complaint("sslmode=require"), /self.signed.*sslrootcert=FILE.*sslmode=no-verify/);
  assert.equal(await complaint("sslmode=no-verify"), "");
  assert.equal(await complaint(`sslmode=require&sslrootcert=${certificate.cert}`, "localhost"), "");
  const stranger = selfSignedCertificate();
  assert.match(await complaint(`sslmode=require&sslrootcert=${stranger.cert}`, "localhost"), /sslrootcert=FILE/);
  assert.match(
    await complaint(`sslmode=require&sslrootcert=${certificate.cert}`),
    /Name the host .* as its certificate/,
  );

  writeFileSync((await query("show hba_file")).rows[0].hba_file, "hostssl all all 127.0.0.1/32 trust\n");
  await query("select pg_reload_conf()");
  assert.match(await complaint(""), /no encryption.*sslmode=verify-full/);
});

test("connect_timeout sets how long a connection may take", needsPostgres, async (t) => {
  const { port } = await postgres();
  const slow = createServer(async (client) => {
    client.on("error", () => {});
    await sleep(SILENCE_MS + 500);
    client.pipe(connect(port, "127.0.0.1").on("error", () => {})).pipe(client);
  });
  await once(slow.listen(0, "127.0.0.1"), "listening");
  t.after(() => void slow.close());
  const [unset, longer, endless, wrong] = await Promise.all(
    ["", "connect_timeout=60", "connect_timeout=0", "connect_timeout=soon"].map((parameters) =>
      complaintAt(`127.0.0.1:${slow.address().port}`, parameters),
    ),
  );
  assert.match(unset, /timeout.*connect_timeout=SECONDS/);
  assert.deepEqual([longer, endless], ["", ""]);
  assert.match(wrong, /connect_timeout .* must be a whole number of seconds, not "soon"/);
});
