import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import semver from "semver";

const read = (file) => readFileSync(new URL(`../../${file}`, import.meta.url), "utf8");
const promised = JSON.parse(read("package.json")).engines.node;
const oldest = semver.minVersion(promised);
const packages = Object.entries(JSON.parse(read("package-lock.json")).packages).filter(([, it]) => it.engines?.node);
const named = (list) => list.map(([path, { engines }]) => `${path} wants ${engines.node}`);

test("every Node that engines allows suits every package that Stepgate cannot do without", () => {
  const needed = packages.filter(([, { dev, optional }]) => !dev && !optional);
  assert.ok(needed.length > 20);
  assert.deepEqual(named(needed.filter(([, { engines }]) => !semver.subset(promised, engines.node))), []);
});

// npm leaves out an optional package on a Node that is too new for it, and an install from Git has the dev ones too.
test("the oldest of them suits the optional and the dev packages too", () => {
  assert.deepEqual(named(packages.filter(([, { engines }]) => !semver.satisfies(oldest, engines.node))), []);
});

test("the docs name the oldest", () => {
  for (const page of ["README.md", "docs/tutorial.md"]) {
    assert.equal(read(page).match(/needs? Node (\d+\.\d+)/)?.[1], `${oldest.major}.${oldest.minor}`, page);
  }
});
