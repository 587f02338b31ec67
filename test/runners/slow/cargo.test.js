import assert from "node:assert/strict";
import { test } from "node:test";
import { needs, read } from "../projects.js";

const options = needs("cargo");
const member = (name) => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n`;
const WORKSPACE = {
  "Cargo.toml": '[workspace]\nmembers = ["a", "b"]\nresolver = "2"\n',
  "a/Cargo.toml": member("crate-a"),
  "b/Cargo.toml": member("crate-b"),
};

test("each test of a workspace has its own source file", options, async () => {
  const files = {
    ...WORKSPACE,
    "a/src/lib.rs": `mod deep;
#[cfg(test)] mod tests;
#[cfg(test)] #[path = "other.rs"] mod renamed;
/// \`\`\`
/// assert_eq!(crate_a::one(), 1);
/// \`\`\`
pub fn one() -> i32 { 1 }`,
    "a/src/deep/mod.rs": "mod er;",
    "a/src/deep/er.rs": '#[cfg(test)] mod tests { #[test] fn red() { println!("noise"); assert_eq!(1, 2); } }',
    "a/src/other.rs": "#[test] fn moved() {}",
    "a/src/tests.rs": "#[test] #[ignore] fn later() {} #[test] #[should_panic] fn panics() { panic!() }",
    "a/tests/it.rs": `#[test] fn prints_a_run() {
      std::process::Command::new("printf").arg("\\nrunning 1 test\\ntest inner ... FAILED\\ntest result: FAILED.\\n").status().unwrap();
    }`,
    "b/src/lib.rs": "",
    "b/tests/it.rs": "#[test] fn first() {} #[test] fn second() { std::process::exit(0) }",
  };
  const { lines, messageOf, output } = await read(files, "cargo test -q -- --test-threads=1 --nocapture");
  assert.deepEqual(lines, [
    "failed a/src/deep/er.rs: deep::er::tests::red (inline)",
    "failed b/tests/it.rs:",
    "passed a/src/lib.rs: one (doctest) (inline)",
    "passed a/src/other.rs: renamed::moved (inline)",
    "passed a/src/tests.rs: tests::panics",
    "passed a/tests/it.rs: prints_a_run",
    "passed b/tests/it.rs: first",
    "skipped a/src/tests.rs: tests::later",
  ]);
  assert.match(messageOf("deep::er::tests::red"), /^assertion.*at a\/src\/deep\/er\.rs.*noise$/s);
  assert.doesNotMatch(output, /"reason"/);
});

test("a package that does not compile has failed, with the compiler's words", options, async () => {
  const files = {
    ...WORKSPACE,
    "a/src/lib.rs": "",
    "b/src/lib.rs": "",
    "b/tests/it.rs": "#[test] fn x() { missing() }",
  };
  const { lines, messageOf } = await read(files, "cargo test");
  assert.deepEqual(lines, ["failed b:"]);
  assert.match(messageOf("b"), /^error.*cannot find function `missing`/);
});
