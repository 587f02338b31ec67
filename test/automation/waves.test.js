import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { blocksDocument, shell, startAutomation } from "../support/automation.js";
import { eventually } from "../support/eventually.js";
import { writeFiles } from "../support/scratch.js";

test("block workflows", async (t) => {
  const server = await startAutomation(t);
  const { run, project } = server;

  await t.test("the text of a success has only its two keys, and the structure names the failed blocks", async () => {
    const workflow_yaml = blocksDocument([shell("ok", "echo 2"), shell("bad", "exit 3")], {
      outputs: { n: { value: "{{blocks.ok.stdout}}", type: "num" } },
    });
    const { content, structuredContent, isError } = await server.callTool("execute_inline_workflow", { workflow_yaml });
    assert.equal(content[0].text, '{"status":"success","outputs":{"n":2}}');
    assert.equal(isError, undefined);
    assert.match(structuredContent.job_id, /^run_/);
    assert.deepEqual(
      structuredContent.failed_blocks.map(({ id }) => id),
      ["bad"],
    );
  });

  await t.test("skips cascade through required dependencies, and an optional one only orders", async () => {
    const { outputs } = await run(
      [
        shell("bad", "exit 1"),
        shell("needs", "true", { depends_on: ["bad"] }),
        shell("cascade", "true", { depends_on: ["needs"] }),
        shell("anyway", "printf {{blocks.bad.exit_code}}", { depends_on: [{ block: "bad", required: false }] }),
      ],
      {
        outputs: {
          all: "{{ [blocks.needs.status, blocks.cascade.outcome, blocks.cascade.exit_code, blocks.anyway.stdout] }}",
        },
      },
    );
    assert.deepEqual(outputs.all, ["skipped", "n/a", 0, "1"]);
  });

  await t.test("a wave ends before the next starts, and sees only earlier waves", async () => {
    const { outputs } = await run(
      [
        shell("slow", "sleep 0.2; printf late"),
        shell("fast", "true"),
        shell("peer", "printf {{ 'fast' in blocks }}"),
        shell("next", "printf {{blocks.slow.stdout}}", { depends_on: ["fast"] }),
      ],
      {
        outputs: {
          all: "{{ [blocks.peer.stdout, blocks.next.stdout, blocks.next.metadata.wave, blocks.next.metadata.execution_order] }}",
        },
      },
    );
    assert.deepEqual(outputs.all, ["False", "late", 1, 3]);
  });

  await t.test("a template error, bad inputs and an unknown type fail a block; a time-out crashes it", async () => {
    const { outputs, failed_blocks } = await run(
      [
        shell("template", "echo {{ inputs.nothing.here }}"),
        { id: "inputs", type: "Shell", inputs: { comand: "true" } },
        { id: "type", type: "Shel" },
        { id: "slow", type: "Shell", inputs: { command: "sleep 30", timeout: 1 } },
      ],
      {
        outputs: {
          all: "{{ [blocks.template.outcome, blocks.inputs.outcome, blocks.type.outcome, blocks.slow.outcome, blocks.template.stdout] }}",
        },
      },
    );
    assert.deepEqual(outputs.all, ["failure", "failure", "failure", "crash", ""]);
    assert.match(failed_blocks[1].message, /Did you mean "command"/);
    assert.match(failed_blocks[2].message, /Did you mean "Shell"/);
  });

  await t.test("a false condition skips, and one that is not a boolean fails the run", async () => {
    const skipped = await run([shell("a", "true", { condition: "{{ 1 > 2 }}" })], {
      outputs: { skipped: "{{blocks.a.skipped}}" },
    });
    assert.equal(skipped.outputs.skipped, true);
    for (const condition of ["true", "{{1}}", "{{true}} and {{true}}", "{{ nothing }}"]) {
      const { status, error } = await run([shell("a", "true", { condition })]);
      assert.equal(status, "failure", condition);
      assert.match(error, /condition of "a"/);
    }
  });

  await t.test("inputs take their defaults, pass unchecked, and are named when missing or empty", async () => {
    const text = (more) => ({ type: "str", description: "x", ...more });
    const inputs = { a: text(), b: text(), c: text(), d: text({ default: "{{tmp}}/d" }), e: text({ required: false }) };
    const blocks = [shell("write", "touch {{inputs.d | quote}}")];
    const outputs = {
      all: "{{ [inputs.a, inputs.extra, inputs.e is defined, inputs.d == tmp ~ '/d', blocks.write.succeeded] }}",
    };
    assert.equal(
      (await run(blocks, { inputs }, { c: "" })).error,
      "Missing required inputs: a, b; Required string inputs cannot be empty: c",
    );
    assert.deepEqual(
      (await run(blocks, { inputs, outputs }, { a: 5, b: "x", c: "x", d: null, extra: [1] })).outputs.all,
      [5, [1], false, true, true],
    );
  });

  await t.test("one bad output leaves the good ones", async () => {
    const { status, outputs } = await run([shell("a", "true")], {
      outputs: { good: "{{ 1 + 1 }}", bad: "{{ blocks.nothing.here }}" },
    });
    assert.equal(status, "success");
    assert.deepEqual(Object.keys(outputs), ["good", "_error", "_note"]);
    assert.match(outputs._error, /"bad"/);
  });

  await t.test("strict fails the run on a failed block, unless something depends on it optionally", async () => {
    const failed = await run(
      [shell("bad", "exit 1"), shell("ok", "true"), shell("later", "touch later", { depends_on: ["ok"] })],
      { strict: true },
    );
    assert.match(failed.error, /"bad" failed/);
    assert.equal(existsSync(`${project.cwd}/later`), false);
    const tolerated = await run(
      [shell("bad", "exit 1"), shell("mend", "true", { depends_on: [{ block: "bad", required: false }] })],
      { strict: true },
    );
    assert.equal(tolerated.status, "success");
  });

  await t.test("max_attempts runs a failing block again", async () => {
    const command = "echo x >> tries; [ $(wc -l < tries) -ge 3 ]";
    const { outputs } = await run([shell("flaky", command, { max_attempts: 5, retry_delay: 0.01 })], {
      outputs: { ok: "{{blocks.flaky.succeeded}}" },
    });
    assert.deepEqual([outputs.ok, project.lines("tries").length], [true, 3]);
  });

  await t.test("the scratch folder goes with the run, unless debug keeps it beside a logfile", async () => {
    const workflow_yaml = blocksDocument([shell("a", "touch {{tmp}}/kept")], { outputs: { tmp: "{{tmp}}" } });
    assert.equal(existsSync((await server.call("execute_inline_workflow", { workflow_yaml })).outputs.tmp), false);
    const { outputs, logfile } = await server.call("execute_inline_workflow", { workflow_yaml, debug: true });
    assert.ok(existsSync(`${outputs.tmp}/kept`));
    const log = JSON.parse(readFileSync(logfile, "utf8"));
    assert.deepEqual([log.status, log.blocks.a.outputs.exit_code, log.pause_data], ["success", 0, null]);
  });

  await t.test("a long call sends progress", async () => {
    const messages = [];
    const workflow_yaml = blocksDocument([
      shell("first", "sleep 0.2"),
      shell("second", "until [ -e told ]; do sleep 0.02; done", { depends_on: ["first"] }),
    ]);
    const onprogress = ({ message }) => messages.push(message);
    const call = server.callTool("execute_inline_workflow", { workflow_yaml }, { onprogress });
    await eventually(
      () => assert.ok(messages.includes("Running second (1 of 2 blocks done)"), messages.join("; ")) ?? true,
    );
    writeFiles(server.project.cwd, { told: "" });
    await call;
  });
});
