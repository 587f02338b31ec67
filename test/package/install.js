// `npm run test:package` installs the package outside the checkout, as users do. It needs the npm registry, so it is
// not part of `npm test`. A git URL and a clone have the last commit, not the working files.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { agentProject } from "../agents/support.js";
import { giveGitIdentity } from "../support/git.js";
import { scratchFolder, scratchProject } from "../support/scratch.js";
import { AGENT_SCRIPT, followTutorial, INSTALLATION } from "../support/tutorial.js";

const checkout = new URL("../..", import.meta.url);

// To build from git, npm installs optional packages whatever it is told, and better-sqlite3 can take minutes to
// compile. With no headers it fails at once, as on a machine with no compiler, where step workflows must still work.
const NO_COMPILER = { npm_config_build_from_source: "better-sqlite3", npm_config_nodedir: scratchFolder() };

const npm = (cwd, ...args) =>
  execFileSync("npm", args, { cwd, env: { ...process.env, ...NO_COMPILER }, stdio: "pipe" });

const SOURCES = {
  "npm pack": () => {
    const folder = scratchFolder();
    npm(fileURLToPath(checkout), "pack", "--pack-destination", folder);
    return join(folder, readdirSync(folder)[0]);
  },
  "a git URL": () => `git+${checkout.href.slice(0, -1)}`,
};

for (const [source, locate] of Object.entries(SOURCES)) {
  test(`installed from ${source}, it serves the tools and the page, and sets a client up`, async (t) => {
    const place = scratchFolder({ "package.json": "{}" });
    npm(place, "install", "--omit=optional", "--no-audit", "--no-fund", locate());
    assert.ok(existsSync(join(place, "node_modules/stepgate/schema/steps.schema.json")));

    const command = join(place, "node_modules/.bin/stepgate");
    const { cwd, env } = scratchProject({ env: { WORKFLOWS_DASHBOARD: "on" } });
    const client = new Client({ name: "test", version: "1" });
    await client.connect(new StdioClientTransport({ command, args: ["mcp"], cwd, env }));
    t.after(() => client.close());
    const names = (await client.listTools()).tools.map(({ name }) => name);
    for (const name of ["start_workflow", "execute_workflow", "memory"]) assert.ok(names.includes(name), name);

    const started = await client.callTool({ name: "start_workflow", arguments: { workflow: "four-steps" } });
    const { run_id, dashboard } = started.structuredContent;
    assert.equal((await (await fetch(new URL("/api/runs", dashboard))).json()).runs[0].run_id, run_id);
    const served = await servedFrom(new URL("/", dashboard));
    assert.ok(
      served.some((path) => path.includes("lit-html")),
      served.join(" "),
    );

    const stepgate = (args, input) => execFileSync(command, args, { cwd, env, input, encoding: "utf8" });
    stepgate(["init", "--client", "claude"]);
    assert.match(stepgate(["doctor"]), /The server starts, with 6 tools.*the hook runs/s);
    const opening = JSON.stringify({ hook_event_name: "SessionStart", session_id: "a" });
    assert.ok(stepgate(["hook"], opening).includes(run_id));

    execFileSync(command, ["init", "--project", "--client", "claude"], { cwd: place, env });
    const findings = execFileSync(command, ["doctor"], { cwd: place, env, encoding: "utf8" });
    assert.match(findings, /in this project: The server starts, with 6 tools.*\n.*the hook runs/);
  });
}

const [ONE_LINE] = readFileSync(new URL("README.md", checkout), "utf8").match(/^npm install --global .* git\+URL$/m);

for (const release of ["10", "11"]) {
  test(`with npm ${release}, the README's one line gives a command, which the plugin then runs`, () => {
    const [tools, prefix] = [scratchFolder({ "package.json": "{}" }), scratchFolder()];
    npm(tools, "install", "--ignore-scripts", "--no-audit", "--no-fund", `npm@${release}`);
    const PATH = join(tools, "node_modules/.bin") + delimiter + process.env.PATH;
    const how = {
      cwd: tools,
      env: { ...process.env, ...NO_COMPILER, PATH, npm_config_prefix: prefix, npm_config_loglevel: "error" },
      encoding: "utf8",
    };
    const install = (line) => spawnSync("sh", ["-c", line.replace("git+URL", `'${SOURCES["a git URL"]()}'`)], how);

    // npm would otherwise report success, and leave a link to a folder that it has deleted.
    const plain = install(ONE_LINE.replace(" --install-links", ""));
    assert.notEqual(plain.status, 0);
    assert.match(plain.stderr, /give npm the option --install-links/);
    const { status, stderr } = install(ONE_LINE);
    assert.equal(status, 0, stderr);

    const { cwd, env } = scratchProject({ env: { PATH: join(prefix, "bin") + delimiter + process.env.PATH } });
    const run = (program, ...args) => execFileSync(program, args, { cwd, env, encoding: "utf8" });
    run("stepgate", "init", "--client", "claude");
    assert.match(run("stepgate", "doctor"), /The server starts, with 6 tools.*the hook runs/s);
    // Doctor would name the other copy, if the plugin ran its own.
    assert.doesNotMatch(run(fileURLToPath(new URL("bin/stepgate", checkout)), "doctor"), /another copy/);
  });
}

test("the tutorial leads from a clone to a proved branch", () => {
  const [cwd, prefix] = [scratchFolder(), scratchFolder()];
  execFileSync("git", ["clone", "--quiet", fileURLToPath(checkout), "stepgate"], { cwd });
  const env = { ...process.env, ...NO_COMPILER, npm_config_prefix: prefix };
  execFileSync("sh", ["-ec", INSTALLATION], { cwd: join(cwd, "stepgate"), env, stdio: "pipe" });

  const project = agentProject({ script: AGENT_SCRIPT });
  giveGitIdentity(project);
  rmSync(join(project.env.PATH, "stepgate")); // That one is the checkout's.
  followTutorial({ cwd, env: { ...project.env, PATH: join(prefix, "bin") + delimiter + project.env.PATH } });
});

/** Fetches a page and all that it refers to by path, since a file left out of the package shows only then. */
async function servedFrom(page) {
  const urls = new Set([page.href]);
  for (const url of urls) {
    const response = await fetch(url);
    assert.equal(response.status, 200, url);
    const text = (await response.text()).replace(/\/\*\*.*?\*\//gs, "");
    for (const [, path] of text.matchAll(/(?:src=|href=|from ?|import ?\(?)"([^":#]+\.(?:m?js|css|svg))"/g))
      urls.add(new URL(path, url).href);
  }
  return [...urls].map((url) => new URL(url).pathname);
}
