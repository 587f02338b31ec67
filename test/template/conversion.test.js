import assert from "node:assert/strict";
import { test } from "node:test";
import { convertOutput } from "../../src/template/convert.ts";
import { printValue, spacedJson } from "../../src/template/print.ts";

test("values print as Python prints them", () => {
  assert.equal(printValue("it's"), "it's");
  assert.equal(printValue([1, "a", true, null, 0.5, 1e-7, 1e21]), "[1, 'a', True, None, 0.5, 1e-07, 1e+21]");
  assert.equal(printValue({ k: ["it's", `'"`, "é\n\0"] }), String.raw`{'k': ["it's", '\'"', 'é\n\x00']}`);
});

test("spaced JSON keeps the order of keys and is ASCII", () => {
  assert.equal(spacedJson({ b: [true, {}], a: "é😀" }), '{"b": [true, {}], "a": "\\u00e9\\ud83d\\ude00"}');
});

const conversions = {
  str: [
    [" a \n", "a"],
    [true, "true"],
    [200, "200"],
    [null, "None"],
    [[1, "a"], '[1, "a"]'],
  ],
  num: [[" 2.0\n", 2], ["-1e3", -1000], ["1_000", 1000], [true, 1], [1.5, 1.5], [""], ["0x10"], ["inf"], [null], [[1]]],
  bool: [["YES\n", true], ["0", false], ["False", false], [1, true], [false, false], [2], ["on"], [""], [null], [[1]]],
  list: [[" [1]\n", [1]], [[2], [2]], ["{}"], ["['a']"], [3]],
  dict: [['{"a": 1}', { a: 1 }], [{}, {}], ["[]"], ["null"], [null]],
};

for (const [type, cases] of Object.entries(conversions)) {
  test(`an output of type ${type} is converted where it can be, and is otherwise undefined`, () => {
    for (const [value, expected] of cases) assert.deepEqual(convertOutput(value, type), expected, String(value));
  });
}
