import assert from "node:assert/strict";
import { test } from "node:test";
import { joinRust, splitRust } from "../../src/proof/rust-tests.ts";

const CODE = "pub fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n\n";
const moduleOf = (body = "", head = "#[cfg(test)]\nmod tests") => `${head} {\n    fn adds() { ${body} }\n}\n`;

const TESTS = {
  "a plain module": moduleOf(),
  "one on the line of its attribute": moduleOf("", "#[cfg(test)] pub(crate) mod tests"),
  "its comments and other attributes": moduleOf("", "/// Sums.\n#[allow(unused)]\n#[cfg(test)]\n#[deny(x)]\nmod tests"),
  "one with a second condition": moduleOf("", "#[cfg(all(test, unix))]\nmod tests"),
  "one whose second condition comes first": moduleOf("", '#[cfg(all(not(miri), feature = "a", test))]\nmod tests'),
  "a module in a file of its own": "#[cfg(test)]\nmod tests;\n",
  "several modules": `${moduleOf()}\n// Slow ones.\n\n#[cfg(test)]\nmod more;\n`,
  "comments after it": `${moduleOf().trimEnd()} // mod tests\n\n/* The end. */\n`,
  "line ends of Windows": moduleOf().replaceAll("\n", "\r\n"),
  "brackets that are no code": moduleOf(`"}\\"}"; r#""}"#; '}'; '"'; '\\''; /* } */ // }\n`),
  lifetimes: moduleOf("fn f<'a>(x: &'a str) -> &'a str { x }"),
};
for (const [name, tests] of Object.entries(TESTS))
  test(`the tests' side of a Rust file takes ${name}`, () =>
    assert.deepEqual(splitRust(CODE + tests), { code: CODE, tests }));

const ALL_CODE = {
  "no module": "",
  "code after the module": `${moduleOf()}// More.\npub fn twice() {}\n`,
  "code between comments after it": `${moduleOf()}/* a */ pub fn twice() {} /* b */\n`,
  "code after a module's declaration": "#[cfg(test)]\nmod tests;\npub fn twice() {}\n",
  "a module that is never closed": "#[cfg(test)]\nmod tests {\n",
  "a module for when it is not tested": moduleOf("", "#[cfg(all(unix, not(test)))]\nmod real"),
  "a module that is also built without tests": moduleOf("", "#[cfg(all(unix, any(debug, test, x)))]\nmod real"),
  "a module for a feature": moduleOf("", '#[cfg(all(unix, feature = "test"))]\nmod real'),
};
for (const [name, rest] of Object.entries(ALL_CODE))
  test(`a Rust file with ${name} is all code`, () =>
    assert.deepEqual(splitRust(CODE + rest), { code: CODE + rest, tests: "" }));

test("tests that are joined to other code begin on a line of their own", () => {
  assert.equal(joinRust("// The end", moduleOf()), `// The end\n${moduleOf()}`);
  assert.equal(joinRust(CODE, moduleOf()), CODE + moduleOf());
  assert.equal(joinRust("// The end", ""), "// The end");
});
