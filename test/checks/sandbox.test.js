import assert from "node:assert/strict";
import { once } from "node:events";
import { chmodSync, existsSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { sandboxIn } from "../../src/checks/sandbox.ts";
import { readSettings } from "../../src/support/settings.ts";
import { eventually } from "../support/eventually.js";
import { scratchFolder, scratchProject, writeFiles } from "../support/scratch.js";
import { cleanProject } from "./clean.js";

const settingsWith = (env) => readSettings(scratchProject({ env }).env);
const skip = (await sandboxIn("auto", settingsWith())).kind !== "bubblewrap";
const sandboxed = (options) => cleanProject({ sandbox: "auto", ...options });
/** A script that prints those of the paths for which the command works. */
const those = (command, paths) =>
  `for p in ${paths.join(" ")}; do if (${command}) >/dev/null 2>&1; then echo $p; fi; done`;

function withProgram(name, script) {
  const folder = scratchFolder({ [name]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(folder, name), 0o755);
  return folder;
}

test("it says which sandbox is used, or why none", { skip: process.platform !== "linux" }, async () => {
  const [missing, broken] = [scratchFolder(), withProgram("bwrap", "echo No permission >&2; exit 1")];
  const used = (sandbox, PATH) => sandboxIn(sandbox, settingsWith({ PATH }));
  assert.deepEqual(await used("off", missing), { kind: "none", why: "off" });
  assert.deepEqual(await used({ command: ["env"] }, missing), { kind: "command" });
  assert.deepEqual(await used({ network: true }, missing), { kind: "none", why: "missing" });
  assert.deepEqual(await used("auto", broken), { kind: "none", why: "broken", detail: "No permission" });
});

test("a wrapper gets the shell line as further arguments", async () => {
  const { check } = cleanProject({ sandbox: { command: ["env", "WRAPPED=it's so"] } });
  assert.equal(await check("echo $WRAPPED; cat 'src/a.js'"), "it's so\na");
});

test("a check reads nothing private, and registry tokens are for the set-up alone", { skip }, async () => {
  const names = `.ssh/id .claude.json .claude/x .codex/auth.json .aws/credentials .config/gh/hosts.yml .netrc .npmrc
    .zshrc .workflows/memory.db .workflow-runs/run.json .cargo/credentials.toml agent/file custom/auth.json .config/tool notes`.split(
    /\s+/,
  );
  const { home, cwd, check, place } = sandboxed({ setup: "cp ~/.npmrc seen" });
  writeFiles(home, Object.fromEntries(names.map((name) => [name, "fake\n"])));
  place.hidden.push(join(home, "agent"));
  place.settings.env.CODEX_HOME = join(home, "custom");
  const paths = [
    ...names,
    `${cwd}/src/a.js`,
    `${cwd}/.git/config`,
    `/proc/${process.pid}/cmdline`,
    "$OLDPWD/../../own/state.json",
  ];
  assert.equal(
    await check(`cat seen; git show HEAD:src/a.js; cd; ${those("grep . $p", paths)}`),
    "fake\na\n.config/tool\nnotes",
  );
});

test("secrets in the environment reach no check, and only a registry's reach the set-up", { skip }, async () => {
  const secrets = {
    GITHUB_TOKEN: "fake-1",
    AWS_SECRET_ACCESS_KEY: "/fake+2",
    PGPASSWORD: "fake-3",
    STRIPE: "sk_fake4aBcDeFgHiJkLmNoPqRs",
    DB: "postgres://me:fake@5@localhost/app",
    NPM_TOKEN: "fake-6",
    NEEDED_KEY: "fake-7",
  };
  const settings = {
    GIT_AUTHOR_NAME: "Somebody",
    TOKENIZERS_PARALLELISM: "some",
    SKIP_AUTH: "true",
    SSH_KEY: "/etc/one",
    MAX_TOKENS: "4096",
    GITHUB_SHA: "0123456789abcdef0123456789abcdef01234567",
  };
  const show = (names) => `echo ${Object.keys(names).map((name) => `\${${name}-none}`)}`;
  const { check, env } = sandboxed({ sandbox: { env: ["NEEDED_KEY"] }, setup: `${show(secrets)} >seen` });
  const script = `cat seen; ${show(secrets)}; ${show(settings)}; cat /proc/1/environ /proc/$$/environ | grep -ao 'fake.[0-9]' | uniq`;
  assert.deepEqual((await check(script, { env: { ...env, ...secrets, ...settings } })).split("\n"), [
    "none,none,none,none,postgres://me:withheld@localhost/app,fake-6,fake-7",
    "withheld,withheld,withheld,withheld,postgres://me:withheld@localhost/app,withheld,fake-7",
    Object.values(settings).join(),
    "fake-7",
  ]);
});

test("a sign-in that is replaced while a check runs stays hidden", { skip }, async () => {
  const { home, sh, inCheckout } = sandboxed();
  writeFiles(home, { ".claude.json": "fake" });
  const { output } = await inCheckout(async ({ run, env, top }) => {
    const script =
      "touch begun; until [ -e replaced ]; do sleep 0.02; done; cat ~/.claude.json 2>/dev/null || echo hidden";
    const running = run({ run: script, folder: "", env, timeoutSeconds: 30 });
    await eventually(() => existsSync(join(top, "begun")));
    sh(`echo fake > ~/new; mv ~/new ~/.claude.json; touch ${top}/replaced`);
    return running;
  });
  assert.equal(output, "hidden\n");
});

test("a check writes only its own folders, and only the set-up writes downloads", { skip }, async () => {
  const { home, cwd, inCheckout, sh } = sandboxed({ setup: "touch ~/.npm/_cacache/kept; ! touch ~/.cargo/bin/x" });
  writeFiles(home, { ".cargo/bin/tool": "", ".cache/go-build/old": "" });
  await inCheckout(async ({ run, env, scratch, failedSetup }) => {
    assert.equal(failedSetup, undefined);
    const allowed = [".", scratch, "/tmp", env.CARGO_TARGET_DIR, `${home}/.cache/go-build`];
    const refused = [
      "..",
      "../../own",
      home,
      `${home}/.npm/_cacache`,
      `${home}/.cargo/bin`,
      cwd,
      `${cwd}/.git/objects`,
    ];
    const script = `${those("touch $p/written", [...allowed, ...refused])}; echo $TMPDIR > /dev/stdout; grep CapEff /proc/self/status`;
    const { output } = await run({ run: script, folder: "", env, timeoutSeconds: 30 });
    assert.deepEqual(output.trimEnd().split("\n"), [...allowed, "/tmp", "CapEff:\t0000000000000000"]);
    assert.ok(existsSync(join(scratch, "written")));
  });
  assert.equal(sh("ls ~/.npm/_cacache"), "kept");
});

test("a check may add to .NET's own folder, but nothing lasts and nothing there can be changed", { skip }, async () => {
  const { home, check, sh } = sandboxed();
  writeFiles(home, { ".dotnet/dotnet": "program\n" });
  assert.equal(await check("cd ~/.dotnet; touch note; ! rm dotnet 2>/dev/null; cat dotnet"), "program");
  assert.equal(sh("ls ~/.dotnet"), "dotnet");
});

test("read and write allow more", { skip }, async () => {
  const { home, check, sh } = sandboxed({ sandbox: { read: ["~/.aws", "dist"], write: ["~/out", "~/later.json"] } });
  writeFiles(home, { ".aws/config": "region\n" });
  const data = sh("mkdir dist; echo data > dist/data; echo $PWD/dist/data");
  assert.equal(await check(`cat ~/.aws/config ${data}; echo written > ~/out/file`), "region\ndata");
  assert.equal(sh("cat ~/out/file; test ! -e ~/later.json"), "written");
});

test("a tool chain in a temporary or hidden folder still works", { skip }, async () => {
  const { check, env, home } = sandboxed();
  const temporary = withProgram("bin/one", 'cat "$(dirname "$0")/../lib/data"');
  writeFiles(temporary, { "lib/data": "one\n" });
  writeFiles(home, { ".claude/bin/two": "#!/bin/sh\necho two\n", ".claude/token": "fake" });
  chmodSync(join(home, ".claude/bin/two"), 0o755);
  const PATH = [join(temporary, "bin"), join(home, ".claude/bin"), env.PATH].join(delimiter);
  assert.equal(await check("one; two; ls ~/.claude", { env: { ...env, PATH } }), "one\ntwo\nbin");
});

test("a check has a loopback of its own, and the set-up has the machine's network", { skip }, async (t) => {
  const server = createServer((_, response) => response.end("outside")).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  const { port } = server.address();
  const ask = `http.get('http://127.0.0.1:${port}', (r) => r.on('data', (d) => { console.log(String(d)); process.exit() }))`;
  const own = `http.createServer((_, r) => r.end('own')).listen(${port}, '127.0.0.1', () => ${ask})`;
  assert.equal(await sandboxed({ setup: `node -e "${ask}" > got` }).check(`cat got; node -e "${own}"`), "outside\nown");
  assert.equal(await sandboxed({ sandbox: { network: true } }).check(`node -e "${ask}"`), "outside");
});

test("nothing outlives a check, and a signal is told from an exit code", { skip }, async () => {
  const { attempt, inCheckout, sh } = sandboxed();
  await inCheckout(async ({ run, env, top }) => {
    const script =
      "env -i setsid flock held sh -c 'touch begun; sleep 60' >/dev/null 2>&1 & until [ -e begun ]; do sleep 0.02; done";
    await run({ run: script, folder: "", env, timeoutSeconds: 30 });
    assert.equal(sh(`flock -w 10 ${top}/held echo free`), "free");
  });
  assert.equal((await attempt("kill -KILL $$")).exitCode, -9);
  assert.equal((await attempt("exit 3")).exitCode, 3);
});
