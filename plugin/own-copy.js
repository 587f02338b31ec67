// Git has no dist/, and Claude Code runs no script when it installs a plugin. So the server's first start builds it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, openSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const PACKAGES = join(ROOT, "node_modules");
const LOG = join(ROOT, "plugin", "build.log");
/** It holds two process ids: the build's, and that of the server which started it. */
const LOCK = join(ROOT, "plugin", "build.lock");
/** An older lock is abandoned, since other processes may have those ids by now. */
const LONGEST_BUILD_MS = 10 * 60_000;
/** Only the hook that opens a conversation has it. */
export const WAIT_FLAG = "--wait";
/** Short enough to leave the hook time for its own work. */
const HOOK_WAITS_MS = 4000;
const POLL_MS = 50;
const NOT_BUILT = `The Stepgate plugin is not built yet. Its tools come when its server has built it. If /mcp shows that server as failed, reconnect it there, or read ${LOG}.`;
const NO_INIT =
  "Init needs Stepgate installed with npm, as its README says. The plugin's own copy moves with each update, and only Claude Code's shell finds it.";

/** The build writes this file last. */
const isBuilt = () => existsSync(join(ROOT, "dist", "types", "index.d.ts"));
/** npm writes the second file last, so an install that was cut short lacks it. */
const hasPackages = () => ["esbuild", ".package-lock.json"].every((name) => existsSync(join(PACKAGES, name)));

/**
 * The plugin's own script. Until that is built the agent has no tools and no `stepgate`, so a hook has nothing to guard.
 * That is why a shell's command must fail, and not wait for the build.
 * @param {string[]} args
 * @returns {Promise<string>}
 */
export async function ownCliFor([command, ...options]) {
  if (command === "init" && !options.includes("--remove")) fail(NO_INIT);
  if (command === "mcp") await build();
  const opensConversation = command === "hook" && options.includes(WAIT_FLAG);
  if (opensConversation) await waitForBuild();
  if (isBuilt()) return join(ROOT, "dist", "cli.js");
  if (command === "hook" && !opensConversation) process.exit(0);
  fail(command === "mcp" ? `The Stepgate plugin did not build:\n${readFileSync(LOG, "utf8")}` : NOT_BUILT);
}

/**
 * When a hook exits with 1, Claude Code shows the user its message and goes on.
 * @param {string} message
 */
function fail(message) {
  console.error(message);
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
      if (!hasPackages()) rmSync(PACKAGES, { recursive: true, force: true });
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
