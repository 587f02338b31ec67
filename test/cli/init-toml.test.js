import assert from "node:assert/strict";
import { test } from "node:test";
import { editToml, parseToml } from "../../src/clients/codex/toml.ts";

const SCOPE = ["servers", "ours"];

function register(document) {
  document.servers ??= {};
  const { env, ...entry } = document.servers.ours ?? {};
  document.servers.ours = { ...entry, command: "C:\\new", required: true, env: { ...env, TOOLS: "steps" } };
}

const remove = (document) => delete document.servers?.ours;

const LAYOUTS = {
  "an empty file": "",
  "a last line with no end": "big = 9223372036854775807 # keep",
  "a section with a sub-table":
    '[servers.ours] # keep\ncommand = "a#b" # keep\n\n[servers.ours.env]\nA = "1"\n# keep\n[z]\n',
  "a sub-table alone": '[servers.ours.env]\nA = "1"\n',
  "quoted and spaced names": '[ \'servers\' . "ours" ]\n  "command"=\'old\'\n  "a=b" = 1\n',
  "dotted keys": 'servers.ours.command = "old"\nservers.other.command = "x" # keep\n[z]\n',
  "dotted keys for another server": '[servers]\nother.command = "x" # keep\n',
  "an inline entry": '[servers]\nours = { command = "old", timeout = 1.5 } # keep\nother = { command = "x" }\n',
  "an inline map of servers": 'servers = { other = { command = "x" } } # keep\n',
  "a header inside a string":
    'note = """\n[servers.ours]\ncommand = "old" # keep\n"""\nlist = [\n  ["servers"], # keep\n]\n',
  "lists of tables":
    '[[hooks.Stop]]\nname = "a"\n[servers.ours]\ncommand = [\n "old",\n]\n[[hooks.Stop]]\nname = "b"\n',
};

for (const [layout, text] of Object.entries(LAYOUTS)) {
  test(`a table is changed and removed, with all else kept, in ${layout}`, () => {
    const wanted = parseToml(text);
    register(wanted);
    const edited = editToml(text, SCOPE, register);
    assert.deepEqual(parseToml(edited), wanted);
    assert.equal(edited.split("# keep").length, text.split("# keep").length);
    assert.equal(editToml(edited, SCOPE, register), edited);

    remove(wanted);
    assert.deepEqual({ servers: {}, ...parseToml(editToml(edited, SCOPE, remove)) }, wanted);
  });
}

test("a list that grows keeps its layout and its comments", () => {
  const grow = (document) => document.servers.ours.names.push("B", "C");
  const cases = {
    '[\n  "A", # why\n]': '[\n  "A", # why\n"B", "C"]',
    '[\n  "A" # why]\n]': '[\n  "A" # why]\n, "B", "C"]',
    "['A']": `['A', "B", "C"]`,
    "[]": '["B", "C"]',
  };
  const documentWith = (list) => `[servers.ours]\nnames = ${list} # keep\n`;
  for (const [before, after] of Object.entries(cases))
    assert.equal(editToml(documentWith(before), SCOPE, grow), documentWith(after));
});
