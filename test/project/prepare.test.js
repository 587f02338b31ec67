import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scratchFolder } from "../support/scratch.js";

test("prepare adds the build's packages and keeps a compiled one, under the options of a global install", () => {
  const cwd = scratchFolder({
    "package.json": JSON.stringify({
      type: "module",
      dependencies: { native: "1.0.0" },
      devDependencies: { esbuild: "file:bundler" },
    }),
    "package-lock.json": JSON.stringify({
      lockfileVersion: 3,
      packages: { "node_modules/native": { version: "1.0.0" } },
    }),
    "bundler/package.json": '{ "name": "esbuild", "version": "1.0.0" }',
    "node_modules/native/package.json": '{ "name": "native", "version": "1.0.0" }',
    "node_modules/native/compiled": "",
    "scripts/prepare.js": readFileSync("scripts/prepare.js", "utf8"),
    "scripts/build.js": "",
  });
  const options = {
    offline: "true",
    update_notifier: "false",
    global: "true",
    omit: "dev",
    allow_scripts: "better-sqlite3",
  };
  const ofNpm = Object.entries(options).map(([name, value]) => [`npm_config_${name}`, value]);
  const env = { PATH: process.env.PATH, HOME: scratchFolder(), ...Object.fromEntries(ofNpm) };
  execFileSync(process.execPath, ["scripts/prepare.js"], { cwd, env });
  for (const file of ["esbuild", "native/compiled"]) assert.ok(existsSync(join(cwd, "node_modules", file)), file);
});
