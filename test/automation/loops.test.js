import assert from "node:assert/strict";
import { test } from "node:test";
import { shell, startAutomation } from "../support/automation.js";

test("for_each", async (t) => {
  const { run, project } = await startAutomation(t);
  const loop = async (command, settings, template, ...after) =>
    (await run([shell("x", command, settings), ...after], { outputs: { it: `{{ ${template} }}` } })).outputs.it;
  const STATES = "[blocks.x.status, blocks.x.succeeded, blocks.x.failed, blocks.x.skipped]";

  await t.test("iterations are in item order, whichever ends first", async () => {
    const printed = await loop(
      "sleep {{each.value}}; printf {{each.index}}/{{each.count}}",
      { for_each: [0.2, 0, 0.1] },
      "blocks.x.outputs.iterations | map(attribute='stdout') | list",
    );
    assert.deepEqual(printed, ["0/3", "1/3", "2/3"]);
  });

  await t.test("a skipped loop has empty outputs and no iterations, whatever it was skipped for", async () => {
    const empty = { exit_code: 0, stdout: "", stderr: "", iterations: [] };
    assert.deepEqual(await loop("true", { for_each: [] }, "blocks.x.outputs"), empty);
    const blocked = { for_each: [1], depends_on: ["bad"] };
    assert.deepEqual(await loop("true", blocked, "blocks.x.outputs", shell("bad", "false")), empty);
  });

  await t.test("a map's items go by its keys, and see tmp, metadata and file outputs", async () => {
    const settings = { for_each: { one: 1, two: 2 }, outputs: { n: { type: "num", path: "{{tmp}}/{{each.key}}" } } };
    const seen = await loop(
      "echo {{each.value}} > {{tmp}}/{{each.key}}; printf {{metadata.workflow_name}}",
      settings,
      "[blocks.x.two.n, blocks.x['one'].stdout, blocks.x | length, blocks.x.metadata.iterations]",
    );
    assert.deepEqual(seen, [2, "test", 2, { one: 1, two: 2 }]);
  });

  await t.test("no more run at once than max_parallel, and a sequential loop runs one", async () => {
    const mostAtOnce = async (file, settings) => {
      await loop(
        `echo 1 >> ${file}; sleep 0.1; echo -1 >> ${file}`,
        { for_each: "{{ range(6) | list }}", ...settings },
        "1",
      );
      let running = 0;
      return Math.max(...project.lines(file).map((change) => (running += Number(change))));
    };
    assert.ok((await mostAtOnce("parallel", { max_parallel: 2 })) <= 2);
    assert.equal(await mostAtOnce("sequential", { for_each_mode: "sequential" }), 1);
  });

  await t.test("the first failure ends the items in flight and skips the rest", async () => {
    const counts = await loop(
      "{{each.value}}",
      { for_each: ["exit 1", "sleep 60", "true"], max_parallel: 2 },
      "[blocks.x.failed, blocks.x.metadata.count_failed, blocks.x.metadata.count_skipped, blocks.x.outputs.iterations[1]]",
    );
    assert.deepEqual(counts, [true, 1, 2, {}]);
  });

  await t.test("continue_on_error runs every item, and the block still fails", async () => {
    const settings = { for_each: [1, 0], for_each_mode: "sequential", continue_on_error: true };
    assert.deepEqual(await loop("exit {{each.value}}", settings, "[blocks.x.failed, blocks.x['1'].succeeded]"), [
      true,
      true,
    ]);
  });

  await t.test("with some items skipped it is neither succeeded, failed nor skipped, and dependents run", async () => {
    const settings = { for_each: [1, 2], condition: "{{ each.value > 1 }}" };
    const states = await loop(
      "true",
      settings,
      `${STATES} + [blocks.after.succeeded]`,
      shell("after", "true", { depends_on: ["x"] }),
    );
    assert.deepEqual(states, ["completed", false, false, false, true]);
  });

  await t.test("nothing to loop over, or every item skipped, skips the block", async () => {
    for (const settings of [{ for_each: [] }, { for_each: "{{ {} }}" }, { for_each: [1], condition: "{{ false }}" }]) {
      assert.deepEqual(await loop("true", settings, STATES), ["skipped", false, false, true]);
    }
  });

  await t.test(
    "what is not a collection, a bad key and too many items fail the block, and its dependents are skipped",
    async () => {
      const reasons = {
        "{{ 5 }}": /a list or a map, not 5/,
        "{{ {'__x': 1} }}": /no leading __/,
        "{{ range(20001) | list }}": /limit of 20,000 items/,
      };
      for (const [for_each, reason] of Object.entries(reasons)) {
        const [message, skipped] = await loop(
          "true",
          { for_each },
          "[blocks.x.metadata.message, blocks.after.skipped]",
          shell("after", "true", { depends_on: ["x"] }),
        );
        assert.match(message, reason);
        assert.equal(skipped, true);
      }
    },
  );
});
