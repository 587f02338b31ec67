import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { readProjectFile } from "../../src/workflow/project-file.ts";
import { scratchFolder } from "../support/scratch.js";

test("the stepgate.yaml in the page on clean checks loads, and names a set-up", async () => {
  const page = readFileSync(new URL("../../docs/clean-checks.md", import.meta.url), "utf8");
  const file = join(scratchFolder(), "stepgate.yaml");
  writeFileSync(file, /```yaml\n(.*?)```/s.exec(page)[1]);
  assert.equal((await readProjectFile(file)).commands.setup, "npm ci");
});
