import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { scratchFolder } from "../support/scratch.js";
import { PROJECTS, read } from "./projects.js";

const junit = ["**/out/*.xml"];
const COPY = `node -e "require('fs').cpSync('made', 'out', { recursive: true })"`;
const ONE = '<testsuite><testcase name="one"/></testsuite>';

test("each case has its result, and the file of its class", async () => {
  const files = {
    "app/src/test/java/com/x/AddTest.java": "",
    "app/spec/a_spec.rb": "",
    "app/made/a.xml": `<?xml version="1.0"?><testsuites><testsuite>
      <testcase classname="com.x.AddTest" name="adds"><failure message="expected 3"><![CDATA[at AddTest.java:9]]></failure></testcase>
      <testcase classname="com.x.AddTest$Inner" name="retried"><flakyFailure message="once"/></testcase>
      <testcase name="throws"><error>\u001b[31mno &amp; no</error><system-out>noise</system-out></testcase>
      </testsuite><testsuite file="./spec/a_spec.rb"><testcase name="later"><skipped/></testcase></testsuite></testsuites>`,
  };
  const { lines, messageOf } = await read(files, COPY, { junit, folder: "app" });
  assert.deepEqual(lines, [
    "failed : throws",
    "failed app/src/test/java/com/x/AddTest.java: com.x.AddTest > adds",
    "passed app/src/test/java/com/x/AddTest.java: com.x.AddTest$Inner > retried",
    "skipped app/spec/a_spec.rb: later",
  ]);
  assert.deepEqual(
    [messageOf("com.x.AddTest > adds"), messageOf("throws")],
    ["expected 3\nat AddTest.java:9", "no & no"],
  );
});

test("a report from before the run is passed over, and one that breaks off has failed", async () => {
  const { lines } = await read({ "out/old.xml": ONE, "made/a.xml": '<testsuite><testcase name="two"/><test' }, COPY, {
    junit,
  });
  assert.deepEqual(lines, ["failed :", "passed : two"]);
});

test("a known runner's own report adds nothing, and another's does", async () => {
  const command = `${COPY} && node --test --test-reporter=junit --test-reporter-destination=out/node.xml`;
  const { lines } = await read({ ...PROJECTS.node.files, "made/a.xml": ONE }, command, { junit });
  assert.deepEqual(lines, ["passed : one", "passed test/add.test.js: adds"]);
});

test("links that lead out, FIFOs and malformed lines are passed over", {
  skip: process.platform === "win32",
}, async () => {
  const line = JSON.stringify({ test: { file: "", name: "outside", status: "passed" } });
  const outside = scratchFolder({ "a.xml": ONE, journal: line });
  const command = `mkdir out && mkfifo out/fifo.xml && ln -s "${join(outside, "a.xml")}" out/link.xml &&
    cd "../the scratch/journals" && mkfifo fifo && ln -s "${join(outside, "journal")}" link &&
    printf '{"test":7}\\nnull\\n{"test":{"name":[]}}\\n{"beg' > bad && mkdir ../go && cp bad ../go`;
  const { tests, exitCode } = await read({}, command, { junit });
  assert.deepEqual([tests, exitCode], [[], 0]);
});
