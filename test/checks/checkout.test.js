import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { copiedBy } from "../../src/checks/copied.ts";
import { clearCleanCheckouts, workFolderOf } from "../../src/checks/folders.ts";
import { GitError } from "../../src/git/git.ts";
import { makeRepository } from "../support/git.js";
import { scratchFolder } from "../support/scratch.js";
import { checksOf, cleanProject, FILES } from "./clean.js";

const LIST = "find . -name .git -prune -o -print | sort | xargs";
const EVERYTHING =
  "find . | sort | xargs ls -ld | awk '{print $1, $9}'; cat src/a.js test/a.js .git/config; git log --oneline";
const hasLfs = spawnSync("git", ["lfs", "version"]).status === 0;
const topOf = ({ inCheckout }) => inCheckout(async ({ top }) => top);

test("a check sees the tree and its own Git, and nothing else of the user's folder", async () => {
  const { sh, tree, check, cwd } = cleanProject();
  const id = tree("mkdir dist; touch dist/old run; chmod +x run; ln -s src/a.js link");
  sh("echo later > src/a.js; touch untracked");
  const state = "find .git -type f | sort | xargs cksum";
  const before = sh(state);
  assert.equal(await check(LIST, { tree: id }), ". ./.gitignore ./link ./run ./src ./src/a.js ./test ./test/a.js");
  const facts = "./run; cat link; echo $CI; git status --short; git rev-parse HEAD^{tree}; basename $PWD";
  assert.equal(await check(facts, { tree: id }), `a\ntrue\n${id}\n${basename(cwd)}`);
  assert.equal(sh(state), before);
});

for (const [what, damage] of Object.entries({
  "an edit that keeps the size and the time": "cp -p src/a.js was; echo b > src/a.js; touch -r was src/a.js",
  "new files, ignored or not": "mkdir -p dist/x empty src/.git; touch dist/x/y src/new ../beside; mkfifo pipe",
  "a name that is not UTF-8": "touch \"$(printf 'src/\\377')\" || :",
  removals: "rm -r src .gitignore",
  "swapped folders": "mv src x; mv test src; mv x test",
  "locked folders": "mkdir -p a/b; touch a/b/c; chmod 0 a/b a; chmod 555 src; chmod 444 test/a.js",
  "a commit and new settings": "git config user.name x; git config user.email x@y; git commit -qm x --allow-empty",
  "a removed .git": "rm -rf .git",
  "an emptied folder": "rm -rf .git .gitignore *; chmod 500 .",
}))
  test(`the next check finds no trace of ${what}`, async () => {
    const { check } = cleanProject();
    const before = await check(`${EVERYTHING}; ls ..`);
    await check(damage);
    assert.equal(await check(`${EVERYTHING}; ls ..`), before);
  });

test("a link or a setting that a check leaves is not followed", async () => {
  const { check, tree } = cleanProject();
  const outside = scratchFolder({ "a.js": "mine" });
  await check(`rm -r src; ln -s ${outside} src; git config filter.x.smudge 'touch ${outside}/ran'
    mkdir .git/info; echo '* filter=x' > .git/info/attributes`);
  assert.equal(await check(`cat src/a.js ${outside}/*`, { tree: tree("echo b > src/a.js") }), "b\nmine");
});

test("moving to another tree writes only what differs", async () => {
  const { check, tree } = cleanProject();
  const first = tree();
  const [listed, stamp] = [await check(LIST), await check("ls -i .gitignore; git rev-parse HEAD")];
  const second = tree("rm -r test src/a.js; echo file > test; mkdir -p src/a.js/deep; touch src/a.js/deep/b");
  assert.equal(
    await check(`${LIST}; git status --short`, { tree: second }),
    ". ./.gitignore ./src ./src/a.js ./src/a.js/deep ./src/a.js/deep/b ./test",
  );
  assert.equal(await check(`${LIST}; git status --short`, { tree: first }), listed);
  assert.equal(await check("ls -i .gitignore; git rev-parse HEAD", { tree: first }), stamp);
});

test("a sparse and partial clone gives the whole tree, and downloads nothing into the user's", async () => {
  const origin = cleanProject({ prepare: "git config uploadpack.allowFilter true" });
  const project = { ...origin.project, cwd: scratchFolder() };
  const { sh, check } = checksOf(project);
  sh(`git clone -q --sparse --filter=blob:none file://${origin.cwd} .`);
  const before = sh("git count-objects -v");
  assert.equal(await check("cat src/a.js; git show HEAD:test/a.js", { tree: origin.tree() }), "a\ntest");
  assert.equal(sh("git count-objects -v"), before);
});

test("submodules come from the user's copies, or else from their address, or are named", async () => {
  const inner = cleanProject({ files: { "inner.txt": "inner\n" } });
  const library = cleanProject({ prepare: `git submodule -q add ${inner.cwd} in; git commit -qm In` });
  const prepare = `git submodule -q add ../${basename(library.cwd)} lib; git commit -qm Lib`;
  const { sh, tree, check, attempt } = cleanProject({ prepare });
  const published = tree();
  const local = tree("echo local > lib/src/a.js; git -C lib commit -qam Local");
  assert.equal(await check("cat lib/src/a.js lib/in/inner.txt; rm -r lib/src; git status >/dev/null"), "local\ninner");
  assert.equal(
    await check("cat lib/src/a.js; git submodule update --init >/dev/null 2>&1; git status --short"),
    "local",
  );

  sh("git submodule -q deinit -f lib; rm -rf .git/modules");
  assert.equal(await check("cat lib/src/a.js", { tree: published }), "a");
  await assert.rejects(
    attempt(":", { tree: local }),
    (error) =>
      error instanceof GitError && /submodule lib needs commit \w+, which no local copy has/.test(error.message),
  );
});

test("LFS files are whole, even one that only a checkpoint has kept", { skip: !hasLfs }, async () => {
  const { sh, tree, check } = cleanProject({ prepare: "git lfs install --local; git lfs track '*.bin'" });
  assert.equal(await check("cat a.bin; git status --short", { tree: tree("echo large > a.bin") }), "large");
  const pruned = tree("echo larger > a.bin");
  sh("git hash-object -w --no-filters a.bin; rm -r .git/lfs/objects a.bin");
  assert.equal(await check("cat a.bin", { tree: pruned }), "larger");
});

test("copied files arrive as they are now, and their values are known", async () => {
  const { sh, check, place, tree } = cleanProject({ copy: [".env"] });
  sh(`printf '%s\\n' 'export A=fake-one # note' 'B="fake two"' '# C=no' 'D=' > .env`);
  const { digest, values } = await copiedBy(place);
  assert.deepEqual(values, ["fake-one", "fake two"]);
  await check("echo spoilt > .env");
  assert.equal(await check("head -1 .env"), "export A=fake-one # note");
  sh("echo A=2 > .env");
  assert.notEqual((await copiedBy(place)).digest, digest);
  assert.equal(await check("cat .env"), "A=2");
  place.checkout = join(place.checkout, "gone");
  assert.equal(await check("test -e .env || echo none", { tree: tree() }), "none");
});

test("the environment leads neither to the user's folders nor to their virtualenv", async () => {
  const [agent, venv] = [scratchFolder(), scratchFolder()];
  const { inCheckout, cwd, env } = cleanProject({ hidden: [agent], setup: "true" });
  const given = {
    ...{ PATH: [join(cwd, "bin"), join(venv, "bin"), env.PATH].join(delimiter), VIRTUAL_ENV: venv },
    ...{
      PYTHONPATH: [agent, "/opt/lib"].join(delimiter),
      NODE_OPTIONS: `--require ${agent}/x.js`,
      KEPT: `${cwd}-other`,
    },
    ...{
      npm_execpath: "npm",
      npm_package_name: "x",
      npm_config_registry: "r",
      INIT_CWD: "/",
      NODE_TEST_CONTEXT: "child",
    },
  };
  const {
    CARGO_TARGET_DIR,
    npm_config_logs_dir: _,
    PATH,
    ...clean
  } = await inCheckout(async (checkout) => checkout.env, { env: given });
  assert.deepEqual(clean, {
    PYTHONPATH: "/opt/lib",
    KEPT: `${cwd}-other`,
    npm_config_registry: "r",
    CI: "true",
    PIP_REQUIRE_VIRTUALENV: "1",
    POETRY_VIRTUALENVS_IN_PROJECT: "true",
  });
  assert.ok(env.PATH.includes(PATH.split(delimiter)[0]) && existsSync(CARGO_TARGET_DIR));
});

test("the work folder is private, and one that is unfit is refused", async () => {
  const checks = cleanProject();
  const { settings } = checks.place;
  await topOf(checks);
  assert.equal(statSync(workFolderOf(settings)).mode & 0o777, 0o700);
  settings.workDir = join(checks.home, ".cache");
  await assert.rejects(topOf(checks), /hidden folder.*WORKFLOWS_WORK_DIR/);
  settings.workDir = join(checks.cwd, "work");
  await assert.rejects(topOf(checks), /lies in the project/);
  settings.workDir = scratchFolder();
  symlinkSync(scratchFolder(), workFolderOf(settings));
  await assert.rejects(topOf(checks), /not a folder of your own/);
});

test("checkouts go when they are old, orphaned or pruned, but never during a turn", async () => {
  const own = cleanProject();
  const [old, orphan, recent] = [1, 2, 3].map(() => {
    const project = { ...own.project, cwd: scratchFolder(FILES) };
    makeRepository(project);
    return checksOf(project);
  });
  const slots = [];
  for (const checks of [old, orphan, recent]) slots.push(dirname(dirname(await topOf(checks))));
  utimesSync(join(slots[0], "label.json"), 0, 0);
  orphan.sh("rm -rf .git");
  const { settings } = own.place;
  await own.inCheckout(async ({ top }) => {
    assert.deepEqual(slots.map(existsSync), [false, false, true]);
    assert.deepEqual(await clearCleanCheckouts(settings, true), [slots[2]]);
    assert.deepEqual(await clearCleanCheckouts(settings, false), [slots[2]]);
    assert.deepEqual([slots[2], top].map(existsSync), [false, true]);
  });
});
