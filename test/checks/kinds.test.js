// A project of several kinds has one line for all of their tests.
import assert from "node:assert/strict";
import { test } from "node:test";
import { joinCommands, splitCommands, withRunAfterFailure } from "../../src/base/joined-commands.ts";
import { runSuite } from "../../src/checks/suite-run.ts";
import { Tallies } from "../../src/proof/tallies.ts";
import { cleanProject } from "./clean.js";

test("a joined line gives its commands back, unless one leaves something for the next", () => {
  const commands = [withRunAfterFailure("mvn test", "mvn again"), "(cd web && npm test)", "A=b:$A pytest"];
  for (const isWindows of [false, true]) {
    assert.deepEqual(splitCommands(joinCommands(commands, isWindows)), commands);
    const line = joinCommands(["cd web && npm test", "pytest"], isWindows);
    assert.deepEqual(splitCommands(line), [line]);
  }
  assert.deepEqual(splitCommands("a && b"), ["a && b"]);
});

test("one kind's red test explains its own exit code, and no other's", async () => {
  const report = '<testsuite><testcase name="red"><failure/></testcase></testsuite>';
  const { inCheckout } = cleanProject({ files: { "red.sh": `echo '${report}' >report.xml; exit 1\n` } });
  for (const [other, failed] of [
    ["true", ["red"]],
    ["false", ["red", "all"]],
  ])
    for (const commands of [
      ["sh red.sh", other],
      [other, "sh red.sh"],
    ]) {
      const suite = { test: { run: joinCommands(commands), folder: "" }, results: ["*.xml"], timeoutSeconds: 60 };
      const run = await inCheckout((checkout) => runSuite(checkout, suite, {}));
      const names = new Tallies([run], "all", true).all("failed").map(({ name }) => name);
      assert.deepEqual([names, run.exitCode], [failed, 1]);
    }
});
