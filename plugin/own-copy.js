// Git has no dist/, and Claude Code runs no script when it installs a plugin. So the server's first start builds it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, openSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const LOG = join(ROOT, "plugin", "build.log");
/** It holds the ids of the server that started a build, and of the build. */
const LOCK = join(ROOT, "plugin", "build.lock");
/** After this, those ids may be other processes'. */
const LONGEST_BUILD_MS = 10 * 60_000;
/** It leaves a hook time for its own work. */
const HOOK_WAITS_MS = 4000;
const POLL_MS = 50;
const NOT_BUILT = `The Stepgate plugin is not built yet. Its tools come when its server has built it. If /mcp shows that server as failed, reconnect it there, or read ${LOG}.`;

/** The build writes this file last. */
const isBuilt = () => existsSync(join(ROOT, "dist", "types", "index.d.ts"));

/**
 * The plugin's own script, or an exit if it is not built. A shell's command does not wait for the build, since the hook
 * that guards it may have given up. Claude Code shows the user what a hook says on exiting with 1, and goes on.
 * @param {string | undefined} command
 * @returns {Promise<string>}
 */
export async function ownCliFor(command) {
  if (command === "mcp") await build();
  if (command === "hook") await waitForBuild();
  if (isBuilt()) return join(ROOT, "dist", "cli.js");
  console.error(command === "mcp" ? `The Stepgate plugin did not build:\n${readFileSync(LOG, "utf8")}` : NOT_BUILT);
  process.exit(1);
}

/** A conversation that is resumed after an update still needs its brief. Once a build has failed, no hook waits. */
async function waitForBuild() {
  const isComing = () => !existsSync(LOG) || (existsSync(LOCK) && !isAbandoned());
  while (!isBuilt() && isComing() && performance.now() < HOOK_WAITS_MS) await sleep(POLL_MS);
}

async function build() {
  while (!isBuilt()) {
    if (takesLock()) {
      const log = openSync(LOG, "w");
      // Claude Code ends a server that has not answered in 30 s. The build then goes on, for the next start.
      const how = { cwd: ROOT, detached: true, windowsHide: true };
      const child = spawn(process.execPath, ["scripts/prepare.js"], { ...how, stdio: ["ignore", log, log] });
      appendFileSync(LOCK, ` ${child.pid}`);
      await once(child, "exit");
      return rmSync(LOCK, { force: true });
    }
    await sleep(POLL_MS);
  }
}

function takesLock() {
  if (isAbandoned()) rmSync(LOCK, { force: true });
  try {
    writeFileSync(LOCK, String(process.pid), { flag: "wx" });
    return true;
  } catch (error) {
    if (error.code === "EEXIST") return false;
    throw error;
  }
}

function isAbandoned() {
  try {
    const ids = readFileSync(LOCK, "utf8").match(/\d+/g)?.map(Number);
    return Date.now() - statSync(LOCK).mtimeMs > LONGEST_BUILD_MS || ids?.some(isAlive) === false;
  } catch {
    return false; // There is none.
  }
}

/** @param {number} id */
function isAlive(id) {
  try {
    return process.kill(id, 0);
  } catch {
    return false;
  }
}
