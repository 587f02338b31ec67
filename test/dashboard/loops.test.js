import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { needsChromium } from "../support/browser.js";
import { makeRepository } from "../support/git.js";
import { audit, lists, node, press, reopen, shows, steps, useBrowser, useViewer } from "./support.js";

const loop = (...body) => ({ id: "tasks", for_each: "steps.plan.output.tasks", steps: body });
const PLAIN = [{ id: "plan" }, loop(...steps("test", "code")), { id: "ship" }];
const planOf = (...titles) => ({ output: { tasks: titles.map((title) => ({ title })) } });
const headings = (page) => page.locator(".graph .item-row .name");

describe("loops and routes on the page", needsChromium, () => {
  const [start, open] = [useViewer(), useBrowser()];

  async function given(t, flow, { inRepository, ...options } = {}) {
    const dashboard = await start(t, [{ name: "flow", steps: flow }]);
    if (inRepository) makeRepository(dashboard.project);
    const run = await dashboard.begin("flow");
    const page = await open(t, dashboard, run, options);
    const report = async (...args) => assert.equal((await dashboard.agent.report(run, ...args)).refused, undefined);
    await shows(node(page, flow[0].id), /\w/);
    return { ...dashboard, run, page, report, panel: page.locator(".panel") };
  }

  test("a loop shows its body, and then its items as they are done", async (t) => {
    const flow = [
      { id: "plan" },
      loop({ id: "test", instruction: "Test {{item.title}}" }, { id: "code" }),
      { id: "ship" },
    ];
    const { page, panel, report } = await given(t, flow);
    await lists(headings(page), ["For each item"]);
    await node(page, "tasks[].test").click();
    await shows(panel, /once for each item.*Test \{\{item\.title\}\}/s);

    await report("plan", planOf("Parse", "Print"));
    await lists(headings(page), ["Parse", "Print"]);
    await shows(panel, /^tasks\[1\]\.test\s+Running.*item 1 of 2.*Test Parse/s);
    await page.keyboard.press("Escape");
    for (const step of ["tasks[1].test", "tasks[1].code"]) await report(step);
    await shows(node(page, "tasks"), /Running · 1 of 2 items/);
    await lists(panel.locator("h2"), ["tasks[2].test"]);

    await node(page, "tasks").click();
    await shows(panel, /steps\.plan\.output\.tasks.*1 of 2 items.*Parse.*Print/s);
    await lists(panel.locator(".step-actions button"), ["Rewind to here"]);
    for (const step of ["tasks[2].test", "tasks[2].code"]) await report(step);
    await shows(node(page, "tasks"), /Completed · 2 of 2 items/);
    await lists(panel.locator(".proof, .attempt"), []);
    // Nothing checked these items, so their loop is not drawn in green.
    assert.match(await node(page, "tasks").getAttribute("class"), /tone-reported/);

    await panel.getByRole("button", { name: "Print" }).click();
    await page.reload();
    await lists(panel.locator("h2"), ["tasks[2].code"]);
    await press(page, "Timeline");
    await shows(page.locator(".timeline"), /plan.*Parse\s+tasks · item 1 of 2.*test.*code.*Print.*test.*code.*ship/s);
    await press(page, "History");
    await shows(page.locator(".history"), /“tasks” began a loop over 2 items\s+“Parse”, “Print”/);
    assert.doesNotMatch(await page.locator(".history").innerText(), /refused|reported “tasks” done/);
  });

  test("a rewind drops the items, whose work stays readable and apart from that of the next list", async (t) => {
    const { page, panel, report, run } = await given(t, PLAIN);
    await report("plan", planOf("Old", "Unreached"));
    await report("tasks[1].test", { output: "The old test" });
    await shows(node(page, "tasks[1].code"), /Running/);
    await press(page, "Rewind");
    const dialog = page.getByRole("dialog");
    await lists(dialog.locator("option"), ["plan", "tasks (the whole loop)", "tasks[1].test", "tasks[1].code"]);
    await dialog.getByLabel("Go back to").selectOption("plan");
    await shows(dialog, /“tasks” drops its 2 items/);
    await lists(dialog.locator(".chips li"), ["plan", "tasks"]);
    await press(dialog, "Rewind");
    await lists(headings(page), ["For each item"]);

    await report("plan", planOf("New"));
    await lists(headings(page), ["New"]);
    await lists(panel.locator(".attempt .name"), ["Attempt 1"]);
    for (const isLive of [true, false]) {
      if (!isLive) await reopen(page, run);
      await press(page, "Timeline");
      await shows(page.locator(".lane-heading"), /^Old\s+tasks · item 1 of 2 · dropped\s+New\s+tasks · item 1 of 1$/);
      await press(page, "History");
      await shows(page.locator(".history"), /“tasks” dropped its items/);
      await press(page, "The agent reported “tasks[1].test” done");
      await shows(panel, /^tasks\s.*earlier list of 2 items.*Old.*test · Attempt 1.*The old test/s);
    }
  });

  test("a plan is set out for its approval, and an item's approval names the item", async (t) => {
    const flow = [{ id: "plan", read_only: true, approval: true }, loop({ id: "code", approval: true })];
    const { page, report } = await given(t, flow, { inRepository: true });
    const title = "<img src=x onerror=alert(1)> first";
    const output = { approach: "One small writer", tasks: [{ title, change: "src/__init__.py gains `write`" }] };
    await report("plan", { output: JSON.stringify(output) });
    const card = page.locator(".decision");
    await lists(card.locator("dt"), ["approach", "tasks", "change"]);
    await lists(card.locator(".entries :is(strong, dd)"), [title, "src/__init__.py gains write"]);
    await shows(card, /No file changed\./);
    await audit(page);
    await press(card, "Raw");
    await lists(card.locator("pre"), [JSON.stringify(output)]);
    await press(card, "Approve");
    await lists(headings(page), [title]);
    await shows(page.locator(".notices"), /Tell the agent to continue/);

    await report("tasks[1].code");
    await lists(card.locator("h2"), [`“tasks[1].code” needs your approval\n${title}`]);
    await press(card, "Approve");
    await shows(node(page, "tasks"), /Completed · 1 of 1 item\b/);
  });

  test("a check is judged by what it expected", async (t) => {
    const verify = [
      { run: "cat $STEP_OUTPUT_FILE; grep -q green $STEP_OUTPUT_FILE", expect: "failure", contains: "red" },
      "true | cat",
    ];
    const { page, panel, report } = await given(t, [{ id: "test", verify }]);
    await shows(panel.locator(".facts"), /must fail\s+must print “red”/);
    const verdicts = () => panel.locator(".check .mark").evaluateAll((marks) => marks.map((mark) => mark.ariaLabel));
    await report("test", { output: "green" });
    await shows(panel.locator(".check"), /Had to run and fail · Had to print “red”\s+exit 0/);
    assert.deepEqual(await verdicts(), ["Failed"]);

    await report("test", { output: "red" });
    await shows(panel.locator(".check"), /Failed, as expected · Printed “red”\s+exit 1/);
    assert.deepEqual(await verdicts(), ["Failed", "Verified", "Verified"]);
    await shows(panel.locator(".proof"), /what had to fail did/);
    await press(page, "History");
    await shows(page.locator(".history"), /✓ cat .* · Failed, as expected/);
    await audit(page);
  });

  test("routes and on_failure are drawn before they are taken, and counted after", async (t) => {
    const review = { id: "review", route: { key: "verdict", pass: "approve", to: { changes: "mend" } } };
    const flow = [{ id: "plan" }, loop({ id: "code", max_attempts: 1, on_failure: "plan" }), { id: "mend" }, review];
    const { page, panel, report } = await given(t, flow);
    const drawn = async (kind) => (await page.locator(`.jump.${kind} text`).allTextContents()).sort();
    assert.deepEqual(await drawn("declared"), ["changes", "on failure"]);
    await report("plan", planOf("Hard"));
    await report("tasks[1].code", { status: "failure" });
    await report("plan", planOf("Easy"));
    for (const step of ["tasks[1].code", "mend"]) await report(step);
    await report("review", { output: { verdict: "changes" } });
    await shows(node(page, "mend"), /Visit 2/);
    assert.deepEqual(await drawn("taken"), ["changes", "×1", "×1"]);
    assert.deepEqual((await page.locator(".jump.taken title").allTextContents()).sort(), [
      "“review” sent the run to “mend”",
      "“tasks” sent the run to “plan”",
    ]);
    await node(page, "review").click();
    await shows(panel, /verdict: approve\s+→\s+goes on\s+verdict: changes\s+→\s+mend/);
  });

  test("a failure opens the item's step, and an empty list says that it was", async (t) => {
    const flow = [{ id: "plan" }, loop({ id: "code", max_attempts: 1 })];
    const { page, panel, report, api, run } = await given(t, flow);
    await report("plan", planOf("Hard"));
    await report("tasks[1].code", { status: "failure" });
    await shows(node(page, "tasks"), /Failed · 0 of 1/);
    await press(page, "Show the step");
    await shows(panel, /^tasks\[1\]\.code\s+Failed.*Waive/s);

    await api(`/${run.run_id}/rewind`, { json: { to_step_id: "plan" } });
    await report("plan", planOf());
    await node(page, "tasks").click();
    await shows(panel, /Completed.*The list was empty/s);
    await lists(headings(page), []);
  });

  test("200 items fold around the one at work, and the keyboard reaches any of them", async (t) => {
    const { page, panel, report } = await given(t, [{ id: "plan" }, loop(...steps("a", "b", "c")), { id: "ship" }]);
    await report("plan", { output: { tasks: Array.from({ length: 200 }, (_, at) => `f${at + 1}`) } });
    await lists(headings(page), ["f1", "f2", "f3", "Items 4 to 199", "f200"]);
    for (let item = 1; item <= 7; item++) for (const step of "abc") await report(`tasks[${item}].${step}`);
    await lists(headings(page), ["f1", "Items 2 to 5", "f6", "f7", "f8", "f9", "f10", "Items 11 to 199", "f200"]);
    await lists(page.locator(".node .name"), ["plan", "tasks", "a", "b", "c", "ship"]);
    await audit(page);

    await page.getByRole("button", { name: "Items 11 to 199" }).press("Enter");
    await page.getByRole("button", { name: "f150" }).waitFor();
    for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
    await node(page, "tasks[12].a").waitFor();
    for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
    await lists(panel.locator("h2"), ["tasks[12].a"]);
  });

  test("axe finds nothing serious in a loop's views, and a phone in Chinese has nothing off its edge", async (t) => {
    const phone = { locale: "zh-CN", viewport: { width: 375, height: 800 }, inRepository: true };
    const { page, report, api, run } = await given(t, PLAIN, phone);
    const long = "a-title-that-never-seems-to-end".repeat(4);
    await report("plan", planOf(long, "Second", "Third"));
    await api(`/${run.run_id}/rewind`, { json: { to_step_id: "tasks" } });
    await report("tasks[1].test");
    await shows(node(page, "tasks"), /运行中 · 0\/3 个条目/);
    await shows(node(page, "tasks[1].code"), /运行中/);
    for (const view of ["时间线", "历史", "计划"]) {
      await press(page, view);
      await audit(page);
      assert.equal(await page.locator("main").evaluate((main) => main.scrollWidth), 375);
    }
    await node(page, "tasks").click();
    await page.getByText("先前列表").click();
    await shows(page.locator(".panel .attempt"), /test · 第 1 次尝试/);
    await audit(page);
  });
});
