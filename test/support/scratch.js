import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const root = realpathSync(mkdtempSync(join(tmpdir(), "stepgate-test-")));
process.on("exit", () => rmSync(root, { recursive: true, force: true, maxRetries: 3 }));

/** A new folder holding these files, removed when the test file ends. */
export function scratchFolder(files = {}) {
  const folder = mkdtempSync(join(root, "t-"));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** A home and a project folder, and an environment that knows nothing of the real ones. */
export function scratchProject({ files, env } = {}) {
  const home = scratchFolder();
  return {
    home,
    cwd: scratchFolder(files),
    runsDir: join(home, ".workflow-runs"),
    env: {
      PATH: process.env.PATH,
      SYSTEMROOT: process.env.SYSTEMROOT,
      NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE,
      HOME: home,
      USERPROFILE: home,
      TMPDIR: scratchFolder(),
      WORKFLOWS_DASHBOARD: "off",
      WORKFLOWS_PORT: "0",
      WORKFLOWS_LOG_LEVEL: "WARNING",
      ...env,
    },
  };
}
