import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { programFor } from "../../src/cli/program.ts";
import { actsAsPerson } from "../../src/clients/hook/acts-as-person.ts";
import { requestFor, SETUPS } from "../../src/clients/setup/setups.ts";
import { STEP_TOOL_NAMES } from "../../src/clients/watched.ts";
import { WHOSE_COMMAND } from "../../src/clients/whose-commands.ts";
import { STEP_TOOLS } from "../../src/mcp/steps/tools.ts";
import { readSettings } from "../../src/support/settings.ts";
import { scratchProject } from "../support/scratch.js";

const { env, cwd } = scratchProject();
const settings = readSettings(env, cwd);
const NAMES = Object.keys(WHOSE_COMMAND);
const PERSONS = NAMES.filter((name) => WHOSE_COMMAND[name] === "person");
const written = (client, holds) =>
  SETUPS[client].edits(requestFor(SETUPS[client], { settings })).find((edit) => edit.holds.includes(holds)).after;

test("every command is a person's or anyone's; if not, say which in whose-commands.ts", () => {
  // Only a person's command passes that on to its subcommands, so that none is opened to agents unseen.
  const namesOf = (command) =>
    command.commands.length === 0 || PERSONS.includes(command.name())
      ? [command.name()]
      : command.commands.flatMap(namesOf).map((name) => `${command.name()} ${name}`);
  assert.deepEqual(programFor(settings).commands.flatMap(namesOf).sort(), NAMES.toSorted());
  assert.equal(WHOSE_COMMAND["put-back"], "anyone");
});

test("the hook, both clients' rules and the manual name the same commands", () => {
  const { deny } = JSON.parse(written("claude", "rules")).permissions;
  const prefixes = Array.from(written("codex", "rules").matchAll(/pattern = (.*),/g), ([, list]) => JSON.parse(list));
  const [table] = /\| A person's commands \|.*?\n\n/s.exec(readFileSync("docs/clients.md", "utf8"));
  const begins = (words, prefix) => prefix.every((choices, at) => [choices].flat().includes(words[at]));
  for (const [who, denies] of Object.entries({
    hook: (name) => actsAsPerson(`stepgate ${name} x`, settings),
    claude: (name) => deny.includes(`Bash(stepgate ${name} *)`),
    codex: (name) => prefixes.some((prefix) => begins(["stepgate", ...name.split(" ")], prefix)),
    manual: (name) => table.includes(`\`${name}\``),
  }))
    assert.deepEqual(NAMES.filter(denies), PERSONS, who);
});

test("the command line refuses a started agent each of a person's commands", async () => {
  for (const name of PERSONS) {
    const program = programFor({ ...settings, startedFor: "run_1/build" });
    // With an unknown option, a command that got through would do nothing.
    await assert.rejects(program.parseAsync([...name.split(" "), "--unknown"], { from: "user" }), {
      message: new RegExp(`^.stepgate ${name}. is a person's command`),
    });
  }
});

test("init allows every step tool", () => {
  assert.deepEqual(STEP_TOOL_NAMES, Object.keys(STEP_TOOLS));
});
