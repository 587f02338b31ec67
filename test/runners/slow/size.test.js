import assert from "node:assert/strict";
import { test } from "node:test";
import { read } from "../projects.js";

const COUNT = 150_000;
const repeated = (line) => Array.from({ length: COUNT }, (_, at) => line(at + 1)).join("\n");

test("more results than a call has room for arguments are read", async () => {
  const files = {
    tap: `1..${COUNT}\n${repeated((number) => `ok ${number} point`)}\n`,
    xml: `<testsuite>${repeated((number) => `<testcase classname="A" name="case ${number}"/>`)}</testsuite>`,
  };
  assert.equal((await read(files, "cat tap")).tests.length, COUNT);
  assert.equal((await read(files, "cp xml out.xml", { junit: ["*.xml"] })).tests.length, COUNT);
});
