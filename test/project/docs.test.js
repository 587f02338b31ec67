import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { CORE_SCHEMA, load, mergeTag } from "js-yaml";
import { globSync } from "tinyglobby";
import { blocksDocument, projectWith, shell, startAutomation } from "../support/automation.js";
import { mockServer } from "../support/mock-server.js";
import { completion } from "../support/models.js";
import { writeFiles } from "../support/scratch.js";
import { stepgate } from "../support/server.js";

const pages = globSync(["*.md", "docs/*.md"]).map((file) => ({ file, text: readFileSync(file, "utf8") }));
const examples = pages.flatMap(({ file, text }) =>
  [...text.matchAll(/^```yaml\n(.*?)^```/gms)].map(([, yaml]) => ({ file, yaml })),
);
const modelConfig = examples.find(({ yaml }) => yaml.startsWith("providers:")).yaml;

const OUTPUT = JSON.stringify({ verdict: "approve", findings: [], tasks: [{ title: "One" }] });

/** It passes once the code has come as far as that number. */
const testOf = (number) =>
  `require("node:test")("has part ${number}", () => require("node:assert").ok(require("../src/a.js") >= ${number}));\n`;

/** A project with all that the examples call on. */
async function startInProject(t) {
  const model = await mockServer(t, () => completion('{"urgency": "low"}'));
  const project = projectWith([], { WORKFLOWS_LLM_CONFIG: "llm.yml", WORKFLOW_SECRET_OFFICE_KEY: "key", TEAM: "blue" });
  writeFiles(project.cwd, {
    "README.md": "A project\n",
    "src/a.js": "module.exports = 0;\n",
    "test/0.js": testOf(0),
    "stepgate.yaml": JSON.stringify({ commands: { setup: "true", test: "node --test", lint: "true" } }),
    "NOTES.md": "Some notes\n",
    "package.json": "{}",
    "llm.yml": modelConfig.replace("https://models.example.com", model.url),
    "bin/npm": "#!/bin/sh\n",
    "bin/notify-send": "#!/bin/sh\n",
  });
  for (const program of ["npm", "notify-send"]) chmodSync(join(project.cwd, "bin", program), 0o755);
  writeFiles(project.home, { ".gitconfig": "[user]\nname = test\nemail = test@example.com\n" });
  project.env.PATH = join(project.cwd, "bin") + delimiter + project.env.PATH;
  for (const args of ["init -q", "add .", "commit -q -m Begin"]) execFileSync("git", args.split(" "), project);
  return startAutomation(t, project);
}

async function workThrough({ project, call, report, status }, yaml) {
  writeFiles(project.cwd, { "example.yaml": yaml });
  await stepgate(project, "trust", "example.yaml");
  const inputs = Object.fromEntries(Object.keys(load(yaml).inputs ?? {}).map((name) => [name, "1"]));
  const run = await call("start_workflow", { path: "example.yaml", inputs });
  let parts = 0;
  for (let now = run; now.status !== "completed"; now = await status(run)) {
    assert.match(now.status ?? now.refused.message, /^(running|waiting)$/, now.next);
    const [step] = now.active;
    if (step.tests === "red") writeFiles(project.cwd, { [`test/${++parts}.js`]: testOf(parts) });
    if (step.tests === "green") writeFiles(project.cwd, { "src/a.js": `module.exports = ${parts};\n` });
    if (step.status === "waiting") await stepgate(project, "approve", run.run_id, step.id);
    else if (step.type || step.checking) await status(run, { wait_seconds: 1 });
    else assert.equal((await report(run, step.id, { output: OUTPUT })).refused, undefined);
  }
}

/** A lone block gets the inputs that it names, after the blocks and the table that such examples assume. */
function around(yaml) {
  const names = [...yaml.matchAll(/inputs\.(\w+)/g)].map(([, name]) => name);
  const inputs = Object.fromEntries(
    names.map((name) => [name, name === "notify" ? { type: "bool", default: true } : { type: "str", default: "x" }]),
  );
  for (const input of Object.values(inputs)) input.description = "An input";
  const table = {
    id: "table",
    type: "Sql",
    inputs: { engine: "sqlite", path: "builds.db", sql: "create table builds (name, branch, seconds)" },
  };
  const before = [shell("tests", "exit 1"), ...(yaml.includes("SELECT") ? [table] : [])];
  const blocks = load(yaml, { schema: CORE_SCHEMA.withTags(mergeTag) }).map((block) => ({
    depends_on: [{ block: "tests", required: false }],
    ...block,
  }));
  const ran = `{{ ${blocks.map(({ id }) => `blocks.${id}.succeeded`).join(" and ")} }}`;
  return blocksDocument([...before, ...blocks], { inputs, outputs: { ran } });
}

for (const { file, yaml } of examples.filter((example) => /^(name:|- id:)/.test(example.yaml))) {
  test(`the example "${yaml.split("\n")[0]}" in ${file} has no warning, and runs`, async (t) => {
    const server = await startInProject(t);
    const document = yaml.startsWith("- id:") ? around(yaml) : yaml;
    const { errors, warnings } = await server.call("validate_workflow_yaml", { yaml_content: document });
    assert.deepEqual([...errors, ...warnings], []);
    if (/^steps:/m.test(yaml)) return workThrough(server, yaml);
    const {
      status,
      outputs,
      failed_blocks = [],
    } = await server.call("execute_inline_workflow", { workflow_yaml: document });
    assert.deepEqual(
      [status, failed_blocks.filter(({ id }) => id !== "tests"), outputs._error],
      ["success", [], undefined],
    );
    assert.notEqual(outputs.ran, false);
  });
}

test("every link leads to a file, and to a heading of it", () => {
  const anchorsOf = (path) =>
    [...readFileSync(path, "utf8").matchAll(/^#+ (.+)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = pages.flatMap(({ file, text }) =>
    [...text.replace(/```.*?```|`.*?`/gs, "").matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(
      ([link, target, anchor]) => {
        const path = target ? join(dirname(file), target) : file;
        return existsSync(path) && (!anchor || anchorsOf(path).includes(anchor)) ? [] : `${file}: ${link}`;
      },
    ),
  );
  assert.deepEqual(broken, []);
});

test("every setting and every command is documented", async () => {
  const manual = pages.map(({ text }) => text).join("\n");
  const settings = readFileSync("src/support/settings.ts", "utf8").match(
    /(?<=")(WORKFLOWS|MEMORY|AUDIT)_[A-Z_]+(?=")/g,
  );
  assert.deepEqual(
    settings.filter((name) => !manual.includes(name)),
    [],
  );
  const commands = (await stepgate(projectWith(), "--help")).stdout.match(/(?<=^ {2})(?!help)[a-z]+/gm);
  assert.deepEqual(
    commands.filter((name) => !readFileSync("docs/commands.md", "utf8").includes(`\`${name}`)),
    [],
  );
});

test("the block reference is current", () => {
  const generated = execFileSync(process.execPath, ["--import", "tsx", "scripts/block-reference.js"], {
    encoding: "utf8",
  });
  assert.equal(readFileSync("docs/block-reference.md", "utf8"), generated, "Run npm run generate.");
});
