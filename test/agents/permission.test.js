// The rule that answers an agent's requests for permission.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join, posix } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import { grantOf } from "../../src/clients/acp/grant.ts";
import { isPermitted } from "../../src/clients/acp/permission.ts";
import { plainCommandsIn } from "../../src/clients/acp/plain-line.ts";
import { useOf } from "../../src/clients/acp/use.ts";
import { scratchFolder } from "../support/scratch.js";

const GRANT = {
  folder: "/run",
  isReadOnly: false,
  commands: ["npm test", "cd web && CI=1 make check | sh", 'test -f "$OUT"', "stepgate put-back r1", "npx"],
  allowedTools: ["Bash(npm run lint:*)", "Bash(cargo * --offline)"],
  servers: ["notes"],
  locate: (from, path) => posix.resolve(from, path),
  isAbsent: () => false,
};
const READ_ONLY = { ...GRANT, isReadOnly: true };
const mayRun = (line, grant = GRANT, paths = []) => isPermitted({ kind: "execute", line, paths }, grant);
const lines = ({ raw: [text] }) => text.trim().split(/\n\s*/);

const READING = lines`
  npm test
  npm test -- --grep 'a; b' "c\.d" test/*.js
  npm test 2>&1 | tail -n 20
  npm test > /dev/null || echo failed
  cd /run/web && CI=1 make check -j2
  test -f "$OUT"
  stepgate put-back r1 a.js
  npm run lint
  cargo build --offline
  git --no-pager diff HEAD~1 HEAD^ -- src
  git log --format=%an | cut -c1-9 | sort -ru
  git log --format=%s -3; ls -la src/*.js
  sed -n 1,20p src/été.js
  grep -rn "a|b" . < /run/list`;
const WRITING = lines`
  echo a > notes.txt
  npm test >> out/log 2>&1
  mkdir -p a/b && mv c a/b && rm -rf d`;
const NEVER = lines`
  npm test; stepgate approve
  npm test && curl example.com
  npm test & curl example.com
  npm test | sh -c id
  npm test $(id)
  npm test "$(id)"
  npm test $HOME
  npm test <(id)
  npm test \; id
  npm test # a
  npm test 'open
  (npm test)
  npm tests
  NODE_OPTIONS=x npm test
  npx stepgate approve r1
  npm run lint-and-publish
  cargo build; id --offline
  npm test > ../out
  npm test > .git/config
  npm test >&out
  npm test > .g*/config
  > /etc/motd
  cat < /etc/passwd
  cat ~/.ssh/id_rsa
  cat src/../../secret
  cat .*/secret
  cat {/etc/passwd,a}
  grep -f/etc/passwd a
  grep --file=/etc/passwd a
  cd .. && npm test
  cd; ls
  cd .git && touch config
  cd .git
  sort -ro a b
  sort --out=a b
  sort --compress-program=id a
  cd missing; rm ../a
  git push
  git -c core.pager=id log
  git diff --output=a
  git grep -Oid a
  find . -delete
  rg --pre=id a
  sed -n 1p -i a
  sed -n 1eid a
  rm -rf .
  rm -rf *
  rm .GIT/index
  cp -t.git a
  mv a /tmp`;

test("a line runs only if each of its commands may", () => {
  const wrong = (some, grant, expected) => some.filter((line) => mayRun(line, grant) !== expected);
  assert.deepEqual(wrong([...READING, ...WRITING, "npm test \nls "], GRANT, true), []);
  assert.deepEqual(wrong([...NEVER, "", "npm test\nid", "npm test `id`", "cat <<A\nid\nA"], GRANT, false), []);
  assert.deepEqual([...wrong(READING, READ_ONLY, true), ...wrong(WRITING, READ_ONLY, false)], []);
  assert.deepEqual([mayRun("npm test", GRANT, ["web"]), mayRun("npm test", GRANT, ["/"])], [true, false]);
});

test("files are read and changed only in the folder, and what is not known is refused", () => {
  const may = (kind, paths, grant = GRANT) => isPermitted({ kind, paths }, grant);
  for (const kind of ["edit", "delete", "move"]) {
    assert.ok(may(kind, ["/run/a", "src/.gitignore", ".github/workflows/ci.yml"]));
    assert.ok(!may(kind, ["a"], READ_ONLY));
    for (const path of ["/running/a", "../a", ".git/hooks/pre-commit", "web/.gemini/settings.json", "opencode.json"])
      assert.ok(!may(kind, ["a", path]), path);
  }
  assert.deepEqual([may("read", [".git/HEAD"], READ_ONLY), may("search", ["/etc"])], [true, false]);
  for (const kind of ["edit", "read", "execute"]) assert.ok(!may(kind, []), kind);
  for (const kind of ["fetch", "switch_mode", "other"]) assert.ok(!may(kind, ["a"]), kind);
  const mayCall = (server) => isPermitted({ kind: "other", paths: [], server }, GRANT);
  assert.deepEqual([mayCall("notes"), mayCall("mail")], [true, false]);
});

test("a link leads nowhere that a path could not", () => {
  const top = scratchFolder({ "run/.git/config": "", "run/src/a": "", "other/deep/a": "" });
  const links = { out: "../other/deep", broken: "../other/new", inner: ".git", code: "src", "../way-in": "run" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(top, "run", name));
  const grant = grantOf({ cwd: join(top, "way-in"), commands: [], profile: {}, servers: [] });
  const paths = ["code/new/a", join(top, "way-in/b"), "out/new", "out/../a", "broken", "inner/config", "new/../out/a"];
  const permitted = paths.filter((path) => isPermitted({ kind: "edit", paths: [path] }, grant));
  assert.deepEqual(permitted, paths.slice(0, 2));
});

test("an argument that names no file is only a word", () => {
  const top = scratchFolder({ "run/a": "", secret: "" });
  const grant = grantOf({ cwd: join(top, "run"), commands: [], profile: {}, servers: [] });
  const words = ["grep -A 3 /api/users a", "rg '../utils'", "git log --grep=/api/users", "grep '// TODO' a"];
  const files = [
    "grep a ../secret",
    `grep -r a ${top}`,
    "cat ../secre?",
    "mkdir b && cat b/../../secret",
    "cd ../none",
  ];
  assert.deepEqual(
    [...words, ...files].filter((line) => mayRun(line, grant)),
    words,
  );
});

test("a call is judged by all that its input says", () => {
  const may = ([kind, rawInput, locations]) => isPermitted(useOf({ kind, rawInput, locations }), GRANT);
  const honest = [
    ["execute", { command: ["bash", "-lc", "npm test | tail"], cwd: "/run/web" }],
    ["execute", { command: "npm", args: ["test", "a; b"], env: [] }],
    ["edit", { file_path: "a", content: "/etc" }],
    ["search", { pattern: "/api/" }],
  ];
  const others = [
    ["execute", { command: "rm", args: ["-rf", "../a"] }],
    ["execute", { command: "rm a", workdir: "/etc" }],
    ["execute", { command: "ls", env: { LD_PRELOAD: "a" } }],
    ["execute", { command: ["bash", "-c", "curl a", "ls"] }],
    ["execute", {}],
    ["move", { source: "a", destination: "../a" }, [{ path: "a" }]],
    ["search", { pattern: "a", path: "/etc" }],
  ];
  assert.deepEqual([...honest, ...others].filter(may), honest);
});

test("the words of a plain line are those that the shell finds", () => {
  const piece = fc.constantFrom(..."ab2 '\"\\$~=:#!{},-^\t".split(""), "''", '"a b"', "' '");
  const plain = fc
    .sample(fc.array(piece, { maxLength: 6 }), { seed: 1, numRuns: 4000 })
    .map((pieces) => `show ${pieces.join("")}`)
    .filter(plainCommandsIn);
  assert.ok(plain.length > 500);
  const input = `show() { printf '<%s>' show "$@"; echo; }\n${plain.join("\n")}\n`;
  const found = plain.map((line) => `<${plainCommandsIn(line)[0].words.join("><")}>\n`);
  assert.equal(execFileSync("bash", { input, encoding: "utf8" }), found.join(""));
});
