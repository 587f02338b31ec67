// A file that was rewritten only in what Git leaves out is still kept byte for byte, however long it had been at rest.
import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { takeCheckpoint } from "../../src/git/checkpoint.ts";
import { readBlob } from "../../src/git/entries.ts";
import { readExtras } from "../../src/git/extras.ts";
import { atLeast, writtenSince } from "../../src/git/file-times.ts";
import { Git } from "../../src/git/git.ts";
import { POSIX } from "../gates/gated.js";
import { makeRepository, shellIn } from "../support/git.js";
import { scratchProject } from "../support/scratch.js";
import { NEW_GIT, WITH_NEW_GIT } from "./repository.js";

const FILES = {
  ".gitattributes": "* text\n*.nb filter=strip\n",
  resting: "a\nb\n",
  edited: "a\nb\n",
  "stagéd\nname": "a\nb\n",
  "sized-as-indexed": "a\r\nb\r\n",
  mixed: "a\r\nb\n",
  "book.nb": "code\nout 1\n",
};
const SET_UP = "git config filter.strip.clean 'grep -v ^out'; git add --renormalize .; git commit -qm Strip";
const SUBMODULE = `git init -q ~/lib; echo 1 > ~/lib/f; git -C ~/lib add f; git -C ~/lib commit -qm One
  git -c protocol.file.allow=always submodule add -q ~/lib lib; git commit -qm Lib`;
const REWRITE = String.raw`for file in edited stag* sized-as-indexed; do printf 'a\r\nb\r\n' > "$file"; done; git add stag*
  printf 'a\nb\r\n' > mixed; printf 'code\nout 2\n' > book.nb; [ ! -d lib ] || touch lib/f`;

describe("files that Git converts", { ...POSIX, concurrency: true }, () => {
  for (const [name, { setUp = ":", env, options = {} }] of Object.entries({
    "in a plain repository": {},
    "beside a submodule": { setUp: SUBMODULE },
    "with a new Git": { env: WITH_NEW_GIT, options: NEW_GIT },
  })) {
    test(`a rewrite is noticed ${name}, and no real index is written`, options, async () => {
      const project = scratchProject({ files: FILES });
      const [sh, git] = [shellIn(project), new Git(project.cwd, { ...project.env, ...env })];
      makeRepository(project, `${SET_UP}\n${setUp}`);
      sh(String.raw`printf 'a\nb\n' > sized-as-indexed`);
      // Until then a file's times are too recent to vouch for it.
      await sleep(3100);
      const previous = await takeCheckpoint(git, {});
      assert.deepEqual(await writtenSince(git, previous.began, []), []);

      sh(REWRITE);
      const indexes = sh("find .git -name index").split("\n");
      const stamps = () => indexes.map((file) => statSync(join(project.cwd, file)).ino);
      const before = stamps();
      const { verbatim } = await readExtras(git, await takeCheckpoint(git, { previous }));
      assert.deepEqual(
        verbatim.map(([path]) => path),
        ["book.nb", "edited", "mixed", "sized-as-indexed", "stagéd\nname"],
      );
      for (const [path, blob] of verbatim)
        assert.deepEqual(await readBlob(git, blob), readFileSync(join(project.cwd, path)), path);
      assert.deepEqual(stamps(), before);
    });
  }

  test("a filtered file that becomes a secret is not kept", async () => {
    const project = scratchProject({ files: FILES });
    const [sh, git] = [shellIn(project), new Git(project.cwd, project.env)];
    makeRepository(project, SET_UP);
    sh("echo code > new.nb");
    const previous = await takeCheckpoint(git, {});
    sh("echo '-----BEGIN PRIVATE KEY-----' >> new.nb");
    const { verbatim, secrets } = await readExtras(git, await takeCheckpoint(git, { previous }));
    assert.deepEqual([secrets, new Map(verbatim).has("new.nb")], [["new.nb"], false]);
  });
});

test("the pattern for recent times matches exactly the numbers that are no smaller", () => {
  for (const least of [100, 109, 190, 555, 899, 999]) {
    const pattern = new RegExp(`^(?:${atLeast(least)})`);
    for (let number = 100; number < 1000; number++) assert.equal(pattern.test(String(number)), number >= least);
  }
});
