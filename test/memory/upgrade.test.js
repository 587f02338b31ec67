import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { buildRelease, FIRST_RELEASE, needsRelease } from "../support/releases.js";
import { writeFiles } from "../support/scratch.js";
import { stepgate } from "../support/server.js";
import { JOINED } from "./joined.js";
import { onBothStores, SCOPE } from "./stores.js";

const TEXTS = [...Array.from({ length: 600 }, (_, n) => `plain note ${n}`), "the", ...Object.keys(JOINED)];

describe("a store that the first release filled", needsRelease(FIRST_RELEASE), () => {
  let dist;
  before(() => {
    dist = buildRelease(FIRST_RELEASE);
  });
  const firstRelease = ({ cwd, env }, ...args) =>
    spawnSync(process.execPath, [join(dist, "cli.js"), "memory", ...args], { cwd, env, encoding: "utf8" });

  onBothStores((open) => {
    test("keeps every memory, and finds their joined words, however many open it at once", async () => {
      const source = open();
      await source.call("ingest", {
        record: { format: "structured", memories: TEXTS.map((content) => ({ content })) },
      });
      const memory = open();
      writeFiles(memory.cwd, { "in.jsonl": (await stepgate(source, "memory", "export")).stdout });
      assert.equal(firstRelease(memory, "import", "in.jsonl").status, 0);
      assert.doesNotMatch(firstRelease(memory, "search", "Redis").stdout, /캐시/);
      const exported = firstRelease(memory, "export").stdout;

      const opening = await Promise.all([1, 2, 3].map(() => stepgate(memory, "memory", "export")));
      for (const { stdout } of opening) assert.equal(stdout, exported);
      for (const [text, words] of Object.entries(JOINED)) {
        for (const word of words) assert.deepEqual(await memory.find(word), [text], word);
      }
      assert.deepEqual(await memory.find("599"), ["plain note 599"]);
      assert.deepEqual(await memory.service.read((tx) => tx.lookUp(["redis에"], undefined)), [[]]);
      assert.deepEqual(await memory.query("캐시", {}, { scope: { ...SCOPE, palace: "other" } }), { found: false });
      assert.match(firstRelease(memory, "search").stderr, /Upgrade Stepgate/);
    });
  });
});
