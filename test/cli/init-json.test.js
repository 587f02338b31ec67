import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { editJson } from "../../src/clients/setup/json.ts";
import { homeWith } from "../support/init.js";
import { setUp } from "./in-process.js";

const SETTINGS = ".claude/settings.json";
const LAYOUTS = {
  "lists on one line": '{\n  "permissions": { "allow": ["Read", "Edit"], "deny": ["Bash(rm *)"] },\n  "x": [1,2]\n}\n',
  "empty lists and maps":
    '{\n\t"hooks": {"Stop": [ ]},\n\t"permissions": {\n\t\t"deny": [],\n\t\t"allow": [\n\t\t]\n\t}\n}',
  "an empty map and a null": '{\r\n    "hooks": {},\r\n    "permissions": null\r\n}\r\n',
  "numbers, escapes and a key given twice":
    '{"id":12345678901234567890,"a":1.50,"10":"\\u00e9\\/","2":1e3,"a":-0,"permissions":{"deny":["\\u0041"]}}',
  "a BOM and blank lines": '\ufeff\n{\n  "permissions" : {\n    "deny" : [\n      "A",\n\n      "B"\n    ]\n  }\n}\n\n',
  "an empty map alone": "{ }",
  "nothing at all": "",
};

for (const [layout, text] of Object.entries(LAYOUTS)) {
  test(`a settings file with ${layout} is the same after init and --remove`, async () => {
    const home = homeWith({ [SETTINGS]: text });
    await setUp(home, "claude");
    assert.ok(home.json(SETTINGS).permissions.deny.includes("Bash(stepgate approve *)"));
    await setUp(home, "claude", { remove: true });
    assert.deepEqual(home.files(), { [SETTINGS]: text });
  });
}

test("what is added is laid out like what is around it", () => {
  const text = '{\n\t"line": ["a", "b"],\n\t"id": 12345678901234567890\n}\n';
  assert.equal(
    editJson(text, { ...JSON.parse(text), line: ["a", "b", "c"], more: { list: [1] } }),
    '{\n\t"line": ["a", "b", "c"],\n\t"id": 12345678901234567890,\n\t"more": {\n\t\t"list": [\n\t\t\t1\n\t\t]\n\t}\n}\n',
  );
});

test("any document in any layout can be edited into any other", () => {
  const { value } = fc.letrec((of) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 1, "a", '",]\n'),
      fc.array(of("value"), { maxLength: 3 }),
      fc.dictionary(fc.constantFrom("a", "b", "7", "", "toString"), of("value"), { maxKeys: 3 }),
    ),
  }));
  fc.assert(
    fc.property(value, value, fc.constantFrom(0, 2, "\t"), (from, to, indent) => {
      const wanted = JSON.parse(JSON.stringify(to));
      assert.deepEqual(JSON.parse(editJson(JSON.stringify(from, null, indent), wanted)), wanted);
    }),
    { numRuns: 3000 },
  );
});
