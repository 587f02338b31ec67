import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import mysql from "mysql2/promise";
import { makeDataFolder } from "./data-folder.js";
import { eventually } from "./eventually.js";
import { freePort } from "./ports.js";
import { findProgram, needs } from "./programs.js";

const mariadbd = findProgram(["mariadbd"], ["/usr/sbin"]);
const install = findProgram(["mariadb-install-db"]);

export const needsMariadb = needs("MariaDB", mariadbd && install);

/** A MariaDB server of the caller's own, on loopback and in a temporary folder. `root` has no password. */
export async function startMariadb(serverOptions = []) {
  const folder = mkdtempSync(join(tmpdir(), "stepgate-mariadb-"));
  const common = [
    "--no-defaults",
    `--datadir=${join(folder, "data")}`,
    `--user=${userInfo().username}`,
    "--innodb-log-file-size=4M",
    "--innodb-flush-log-at-trx-commit=0",
  ];
  await makeDataFolder("mariadb", join(folder, "data"), () =>
    execFileSync(install, [...common, "--auth-root-authentication-method=normal", "--skip-test-db"], {
      stdio: "ignore",
    }),
  );

  const port = await freePort();
  const address = ["--bind-address=127.0.0.1", `--port=${port}`, `--socket=${join(folder, "socket")}`];
  const server = spawn(mariadbd, [...common, ...address, ...serverOptions], { stdio: "ignore" });
  let databases = 0;

  async function query(sql) {
    const connection = await mysql.createConnection({ host: "127.0.0.1", port, user: "root" });
    const [rows] = await connection.query(sql).finally(() => connection.end());
    return { rows };
  }

  await eventually(() => query("select 1"));
  return {
    port,
    query,
    async createDatabase() {
      const name = `test_${++databases}`;
      await query(`create database ${name} character set utf8mb4`);
      return { name };
    },
    async stop() {
      if (server.kill("SIGKILL")) await once(server, "exit");
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
