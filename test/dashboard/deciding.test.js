import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { prompt } from "../support/automation.js";
import { needsChromium } from "../support/browser.js";
import { eventually } from "../support/eventually.js";
import { stepgate } from "../support/server.js";
import {
  audit,
  goToRun,
  holdRequests,
  lists,
  node,
  numbered,
  press,
  shows,
  steps,
  useBrowser,
  useViewer,
} from "./support.js";

const gated = { name: "gated", steps: [{ id: "plan", approval: true }, ...steps("build", "test", "ship")] };
const button = (within, name) => within.getByRole("button", { name, exact: true });

describe("a decision is about what was on the screen", needsChromium, () => {
  const [start, open] = [useViewer(), useBrowser()];

  async function waitingPlan(t, report = { output: "Keep the table" }) {
    const dashboard = await start(t);
    const run = await dashboard.agent.start(gated);
    await dashboard.agent.report(run, "plan", report);
    const post = (action, json) => dashboard.api(`/${run.run_id}/${action}`, { json });
    return { ...dashboard, run, post };
  }

  test("a plan that was redone cannot be approved until what changed has been shown", async (t) => {
    const dashboard = await start(t);
    const { agent, api } = dashboard;
    const group = steps("plan", "notes").map((step) => ({ ...step, group: "g", approval: true }));
    const run = await agent.start({ name: "pair", steps: group });
    await agent.report(run, "plan", { output: "Keep the table" });
    const page = await open(t, dashboard, run);
    const card = (step) => page.locator(`.decision[data-step=${step}]`);
    await page.getByLabel("Comment").fill("Looks safe");
    await api(`/${run.run_id}/reject`, { json: { step_id: "plan", comment: "Be bolder" } });
    await agent.report(run, "plan", { output: "Drop the table" });

    await shows(
      page.locator(".decision .overtaken"),
      /redone after you saw it.*ada \(dashboard\) rejected “plan”\s+Be bolder.*written before/s,
    );
    await lists(page.locator("del, ins"), ["− Keep the table", "+ Drop the table"]);
    // Nor is it forgotten by a look at another run.
    await goToRun(page, await agent.start({ name: "other", steps: steps("a") }));
    await lists(page.locator("h1"), ["other"]);
    await page.goBack();
    await shows(page.locator(".decision"), /redone.*No agent is waiting/s);
    // Cards that have just moved are all disabled for a moment. A second card shows when that is over.
    await agent.report(run, "notes");
    await eventually(() => button(card("notes"), "Approve").isEnabled());
    assert.equal(await button(card("plan"), "Approve").isEnabled(), false);
    assert.equal(await card("plan").getByLabel("Comment").inputValue(), "Looks safe");

    await audit(page);
    await press(page, "I have seen this");
    await press(card("plan"), "Approve");
    await shows(page.locator(".run-facts"), /1 of 2/);
    await lists(page.locator(".overtaken"), []);
  });

  test("whoever decides second is told who was first, until they dismiss it, and keeps their comment", async (t) => {
    const dashboard = await waitingPlan(t);
    const { agent, run, post } = dashboard;
    const page = await open(t, dashboard, run);
    const release = await holdRequests(page, "**/reject");
    await page.getByLabel("Comment").fill("Not without a backup");
    await press(page, "Reject");
    await post("approve", { step_id: "plan", comment: "Fine" });
    await shows(page.locator(".run-facts"), /1 of 4/);
    release();

    const told = /ada \(dashboard\) approved “plan”\s+Fine\s+Your decision was not counted.*Not without a backup/s;
    await shows(page.locator(".overtaken"), told);
    await agent.report(run, "build");
    await shows(page.locator(".run-facts"), /2 of 4/);
    await shows(page.locator(".overtaken"), told);
    await audit(page);
    await press(page, "Dismiss");
    await lists(page.locator(".overtaken"), []);
  });

  test("somebody who was only reading is told who rejected what they read, and who then cancelled the run", async (t) => {
    const dashboard = await waitingPlan(t);
    const page = await open(t, dashboard, dashboard.run);
    await shows(page.locator(".decision"), /Keep the table/);
    await dashboard.post("reject", { step_id: "plan", comment: "Again" });
    await dashboard.agent.report(dashboard.run, "plan");
    await stepgate(dashboard.project, "cancel", dashboard.run.run_id);
    await shows(page.locator(".overtaken"), /rejected “plan”.*ada \(command line\) cancelled the run/s);
  });

  test("the card and stepgate show say which steps an approval skips", async (t) => {
    const dashboard = await waitingPlan(t, { next_step_id: "ship" });
    const page = await open(t, dashboard, dashboard.run);
    await shows(page.locator(".decision .notice"), /jumps to “ship”\. That skips “build”, “test”\./);
    const { stdout } = await stepgate(dashboard.project, "show", dashboard.run.run_id);
    assert.match(stdout, /the run jumps to "ship", which skips "build" and "test"/);
  });

  test("a jump that another step of the group asks for later appears on the card", async (t) => {
    const dashboard = await start(t);
    const group = [{ id: "plan", approval: true }, { id: "notes" }].map((step) => ({ ...step, group: "g" }));
    const run = await dashboard.agent.start({ name: "group", steps: [...group, ...steps("build", "ship")] });
    await dashboard.agent.report(run, "plan");
    const page = await open(t, dashboard, run);
    await shows(page.locator(".decision"), /did plan/);
    await dashboard.agent.report(run, "notes", { next_step_id: "ship" });
    await shows(page.locator(".decision .notice"), /That skips “build”/);
  });

  test("a double click answers one question, an empty box none, and rejects once", async (t) => {
    const dashboard = await waitingPlan(t);
    const job = await dashboard.agent.run([prompt("first", "Which?"), prompt("second", "Sure?")]);
    const page = await open(t, dashboard, job);
    const sent = [];
    page.on("request", (request) => request.method() === "POST" && sent.push(request.postDataJSON().step_id));
    await button(page, "Send answer").first().click();
    await shows(page.getByRole("alert"), /Type an answer first/);
    for (const box of await page.getByLabel("Your answer").all()) await box.fill("That one");
    await button(page, "Send answer").first().hover();
    await page.mouse.down();
    await page.mouse.up();
    await lists(page.locator(".decision h2"), ["“second” asks"]);
    await button(page, "Send answer").hover();
    await eventually(() => button(page, "Send answer").isEnabled());
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });

    await goToRun(page, dashboard.run);
    await page.getByLabel("Comment").fill("No");
    await eventually(() => button(page, "Reject").isEnabled());
    await button(page, "Reject").evaluate((reject) => [reject.click(), reject.click()]);
    await lists(page.locator(".decision"), []);
    assert.deepEqual(sent, ["first", "plan"]);
  });

  test("a rewind that would now reset more than it listed is refused, and lists that", async (t) => {
    const dashboard = await start(t);
    const { agent } = dashboard;
    const run = await agent.start({ name: "plain", steps: steps("a", "b", "c") });
    await agent.report(run, "a");
    const page = await open(t, dashboard, run);
    const dialog = page.getByRole("dialog");
    const reset = dialog.getByLabel("Reset, to be done again").locator("li");
    await press(page, "Rewind");
    await dialog.getByLabel("Go back to").selectOption("a");
    await lists(reset, ["b"]);
    await agent.report(run, "b");
    await press(dialog, "Rewind");
    await shows(dialog.getByRole("alert"), /would now also undo "c"/);
    await lists(reset, ["b", "c"]);
    await agent.report(run, "c", { status: "progress" });
    await press(dialog, "Rewind");
    await shows(page.locator(".run-facts"), /0 of 3/);
  });

  test("the second click of a double click confirms no dialog", async (t) => {
    const dashboard = await waitingPlan(t);
    const page = await open(t, dashboard, dashboard.run);
    await press(page, "Cancel run");
    await button(page.getByRole("dialog"), "Cancel run").hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await page.keyboard.press("Escape");
    await press(page, "Approve");
    await shows(page.locator(".run-header"), /Running.*1 of 4/s);
  });

  for (const width of [1440, 375])
    test(`a step's panel leads to its card, which is far above it, at a width of ${width}`, async (t) => {
      const dashboard = await start(t);
      const group = steps("one", "two").map((step) => ({ ...step, group: "g", approval: true }));
      const run = await dashboard.agent.start({ name: "long", steps: [...group, ...steps(...numbered(30, "s"))] });
      for (const { id } of group) await dashboard.agent.report(run, id, { output: "A line\n".repeat(40) });
      const page = await open(t, dashboard, run, { viewport: { width, height: 700 } });
      await eventually(() => button(page, "Approve").last().isEnabled());
      await node(page, "two").click();
      await press(page, "Read it and decide");
      const onTop = () => document.elementFromPoint(innerWidth / 2, 30).closest(".decision")?.ariaLabel;
      await eventually(async () => (await page.evaluate(onTop)) === "“two” needs your approval");
    });

  async function askToDeleteEnded(t, count) {
    const dashboard = await start(t);
    const runs = [];
    for (const title of numbered(count, "Run ")) {
      runs.push(await dashboard.agent.start({ name: "plain", steps: steps("a") }, { title }));
      await dashboard.agent.report(runs.at(-1), "a");
    }
    const page = await open(t, dashboard, undefined, { isFresh: true });
    await shows(page.locator(".group h2"), new RegExp(`Completed\\s+${count}`));
    for (const name of ["Select runs", "Select all shown", "Delete"]) await press(page, name);
    return { ...dashboard, runs, page, dialog: page.getByRole("dialog") };
  }

  test("a run that comes back to life while Delete is open is kept", async (t) => {
    const { api, runs, page, dialog } = await askToDeleteEnded(t, 3);
    await api(`/${runs[1].run_id}/rewind`, { json: { to_step_id: "a" } });
    await press(dialog, "Delete");
    await shows(dialog, /Deleted 2 of 3.*Run 2.*1 run changed while this was open, and was kept/s);
    await lists(page.locator(".row .name"), ["Run 2"]);
  });

  test("deleting shows its progress, and Esc stops it", async (t) => {
    const { api, runs, page, dialog } = await askToDeleteEnded(t, 4);
    const release = await holdRequests(page, new RegExp(runs[2].run_id));
    await press(dialog, "Delete");
    await shows(dialog.getByRole("status"), /Deleted 1 of 4/);
    await page.keyboard.press("Escape");
    release();
    await shows(page.locator(".toast"), /Stopped after deleting 2 of 4/);
    assert.equal((await api("")).body.total, 2);
  });

  test("a dialog closes when its run leaves the screen", async (t) => {
    const dashboard = await waitingPlan(t);
    const page = await open(t, dashboard, dashboard.run);
    await goToRun(page, await dashboard.agent.start({ name: "other", steps: steps("a") }));
    await lists(page.locator("h1"), ["other"]);
    await press(page, "Cancel run");
    await shows(page.getByRole("dialog"), /Cancel this run/);
    await page.goBack();
    await lists(page.locator("h1"), ["gated"]);
    await lists(page.getByRole("dialog"), []);
  });

  test("nothing that the agent wrote is hidden, and what is only markup still is markup", async (t) => {
    const whole = [
      "| a | `x || y` then DELETE |",
      "| b | c | rm * |",
      '[note]: https://example.com/drop "and the backups"',
      "__init__.py and _private_",
      "rm src/**/*.js lib/**/*.js *.a,*.b 2*3*4",
      String.raw`C:\work\.env &lt; &amp;`,
      "sh -c wipe",
      "the deepest",
    ];
    const table = (row) => `| k | v |\n|---|---|\n${row}`;
    const output = [
      table(whole[0]),
      table(whole[1]),
      ...whole.slice(2, 6),
      `\`\`\`${whole[6]}\nls\n\`\`\``,
      `${"> ".repeat(120)}${whole[7]}`,
      '[the docs](https://example.com/else "a title") and a\u202eb',
      "1. one\n7. seven",
      table("| **bold**, *slanted*. | `code` |"),
    ].join("\n\n");
    const dashboard = await waitingPlan(t, { output });
    const page = await open(t, dashboard, dashboard.run);
    const shown = page.locator(".decision .prose");
    await shows(shown, /the docs \(https:\/\/example.com\/else a title\) and a‹U\+202E›b/);
    const text = await shown.innerText();
    for (const part of whole) assert.ok(text.includes(part), `${part} is not in ${text}`);
    assert.deepEqual(await shown.locator("li").evaluateAll((items) => items.map(({ value }) => value)), [1, 7]);
    await lists(shown.locator("td :is(strong, em, code)"), ["bold", "slanted", "code"]);

    await page.getByLabel("Comment").fill("Again");
    await press(page, "Reject");
    await lists(page.locator(".decision"), []);
    await dashboard.agent.report(dashboard.run, "plan", { output: '{"do": "drop it all", "do": "read the table"}' });
    await shows(page.locator(".decision"), /drop it all.*read the table/s);
  });

  test("the keyboard stays with the cards after a decision", async (t) => {
    const dashboard = await start(t);
    const group = steps("one", "two").map((step) => ({ ...step, group: "g", approval: true }));
    const run = await dashboard.agent.start({ name: "pair", steps: group });
    for (const { id } of group) await dashboard.agent.report(run, id);
    const page = await open(t, dashboard, run);
    await eventually(() => button(page, "Approve").first().isEnabled());
    await button(page, "Approve").first().press("Enter");
    await lists(page.locator(".decision h2"), ["“two” needs your approval"]);
    await page.keyboard.press("Tab");
    await lists(page.locator(".decision :focus"), ["Raw"]);

    await press(page, "Cancel run");
    await button(page.getByRole("dialog"), "Cancel run").press("Enter");
    await eventually(() => page.evaluate(() => document.activeElement.matches("main")));
    await lists(page.locator(".overtaken"), []);
  });

  test("waiving a failed step says which of its group start again", async (t) => {
    const dashboard = await start(t);
    const group = steps("a", "b", "c").map((step) => ({ ...step, group: "g" }));
    const run = await dashboard.agent.start({ name: "group", steps: [...group, ...steps("d")] });
    await dashboard.agent.report(run, "c");
    await dashboard.agent.report(run, "a", { status: "failure" });
    const page = await open(t, dashboard, run);
    await press(page, "Waive");
    await lists(page.getByRole("dialog").getByLabel("Starts again").locator("li"), ["b"]);
  });

  test("an open Waive dialog lists what a jump that is asked for meanwhile would skip", async (t) => {
    const dashboard = await start(t);
    const group = steps("a", "b").map((step) => ({ ...step, group: "g" }));
    const run = await dashboard.agent.start({ name: "group", steps: [...group, ...steps("c", "d")] });
    const page = await open(t, dashboard, run);
    await press(page, "Waive");
    await eventually(() => button(page.getByRole("dialog"), "Waive").isEnabled());
    await dashboard.agent.report(run, "b", { next_step_id: "d" });
    await lists(page.getByRole("dialog").getByLabel("Skipped").locator("li"), ["c"]);
  });

  test("unseen characters are spelt out in JSON, in keys, in Raw and in what changed", async (t) => {
    const dashboard = await waitingPlan(t, { output: { run: "a\u202eb" } });
    const page = await open(t, dashboard, dashboard.run);
    const shown = page.locator(".decision .output .output-body");
    await shows(shown, /"a‹U\+202E›b"/);
    await dashboard.post("reject", { step_id: "plan", comment: "Again" });
    await dashboard.agent.report(dashboard.run, "plan", { output: { "k\u202ey": "one\bword or two" } });
    await shows(page.locator(".decision ins"), /k‹U\+202E›y/);
    await shows(shown, /k‹U\+202E›y\s+one‹U\+0008›word/);
    await press(page.locator(".decision"), "Raw");
    await shows(shown, /"k‹U\+202E›y"/);
  });
});
