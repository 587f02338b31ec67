import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, chownSync, copyFileSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import pg from "pg";
import { makeDataFolder } from "./data-folder.js";
import { eventually } from "./eventually.js";
import { freePort } from "./ports.js";
import { findProgram, needs } from "./programs.js";

const DEBIAN = "/usr/lib/postgresql";
const debianFolders = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : [];
const initdb = findProgram(["initdb"], debianFolders);
// Tests crash the server but never the machine, so they lose nothing unflushed. The benchmark must pay for its flushes.
const TUNING = process.env.NODE_TEST_CONTEXT ? ["-c", "fsync=off"] : [];

export const needsPostgres = needs("PostgreSQL", initdb);

/** A PostgreSQL server of the caller's own, on loopback and in a temporary folder. */
export async function startPostgres() {
  const folder = mkdtempSync(join(tmpdir(), "stepgate-pg-"));
  // PostgreSQL refuses to run as root.
  const account = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};
  if (account.uid) chownSync(folder, account.uid, account.gid);
  const options = { ...account, cwd: folder, stdio: "ignore" };
  await makeDataFolder("postgres", join(folder, "data"), () =>
    execFileSync(initdb, "-D data -U postgres -A trust -E UTF8 --no-locale --no-sync".split(" "), options),
  );

  const port = await freePort();
  const urlOf = (database) => `postgres://postgres@127.0.0.1:${port}/${database}`;
  let server;
  let databases = 0;

  async function query(sql, database = "postgres") {
    const client = new pg.Client(urlOf(database));
    await client.connect();
    return client.query(sql).finally(() => client.end());
  }
  async function start() {
    const args = ["-D", "data", "-p", String(port), "-h", "127.0.0.1", "-k", "", ...TUNING];
    server = spawn(join(dirname(initdb), "postgres"), args, options);
    await eventually(() => query("select 1"));
  }
  /** SIGQUIT is PostgreSQL's immediate shutdown: like a crash, it leaves recovery to the next start. */
  async function halt() {
    if (server.kill("SIGQUIT")) await once(server, "exit");
  }

  await start();
  return {
    port,
    query,
    start,
    halt,
    /** Restarts with this key and certificate. */
    async serveTls({ key, cert }) {
      for (const [name, source] of Object.entries({ "server.key": key, "server.crt": cert })) {
        const file = join(folder, "data", name);
        copyFileSync(source, file);
        if (account.uid) chownSync(file, account.uid, account.gid);
        chmodSync(file, 0o600);
      }
      await query("alter system set ssl = on");
      await halt();
      await start();
    },
    async createDatabase() {
      const name = `test_${++databases}`;
      await query(`create database ${name}`);
      return { name, url: urlOf(name) };
    },
    async stop() {
      await halt();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
