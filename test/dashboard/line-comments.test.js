import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { withLineComments } from "../../src/view/line-comments.ts";
import { needsChromium } from "../support/browser.js";
import { eventually } from "../support/eventually.js";
import { makeRepository } from "../support/git.js";
import { writeFiles } from "../support/scratch.js";
import { audit, lists, press, shows, useBrowser, useViewer } from "./support.js";

const LINE = { path: "a.js", side: "new", line: 3, text: "  go();\r", comment: " Why? " };

test("line comments follow the general one, by file and line, and a quoted line cannot end its own marks", () => {
  const lines = [
    { ...LINE, path: "b.js", side: "old", text: "`a` + ``" },
    { ...LINE, line: 10, text: "", comment: "One\nTwo" },
    { ...LINE, line: 4, comment: " " },
    LINE,
  ];
  assert.deepEqual(withLineComments("Nearly.", lines).split("\n\n"), [
    "Nearly.",
    "On `a.js:3`, which reads `go();`:\nWhy?",
    "On `a.js:10`, which is blank:\nOne\nTwo",
    "On the removed line 3 of the old `b.js`, which reads ``` `a` + `` ```:\nWhy?",
  ]);
  assert.equal(withLineComments(" ", [{ ...LINE, comment: "" }]), "");
  assert.match(withLineComments("", [{ ...LINE, text: "x".repeat(9000) }]), /reads `x{199}…`:/);
});

describe("comments on lines of a diff", needsChromium, () => {
  const [start, open] = [useViewer(), useBrowser()];

  test("they are written by touch or keys, outlive a reload, and reach the agent with file, line and words", async (t) => {
    const dashboard = await start(t, [{ name: "flow", steps: [{ id: "build", approval: true }] }]);
    const { project, agent, api } = dashboard;
    const code = (body) => writeFiles(project.cwd, { "src/sum.js": `// Adds.\n${body}\nexport { sum };\n` });
    code("const sum = (a, b) => a * b;");
    makeRepository(project);
    const run = await dashboard.begin("flow");
    code("const sum = `<img src=x>`;");
    await agent.report(run, "build");
    const page = await open(t, dashboard, run, { viewport: { width: 375, height: 700 }, hasTouch: true });
    const [card, { keyboard }] = [page.locator(".decision"), page];
    const margin = (name) => card.getByRole("button", { name: `Write on ${name}` });

    await margin("line 2").tap();
    await keyboard.type("<b>Not</b> a sum");
    await keyboard.press("Home");
    await keyboard.type("No. ");
    for (const key of ["Escape", "ArrowUp", "Enter"]) await keyboard.press(key);
    await keyboard.type("Keep this");
    // One that is left empty goes.
    for (const key of ["Escape", "End", "Enter", "Escape"]) await keyboard.press(key);
    await eventually(async () => (await card.locator(".line-comment").count()) === 2);
    assert.equal(await card.locator(".margin[tabindex='0']").count(), 1);
    await margin("line 1").tap();
    await keyboard.type("Never mind");
    await card.locator(".line-comment").getByLabel("Delete what you wrote on src/sum.js:1").tap();

    await page.reload();
    assert.equal(await card.getByLabel("Comment on src/sum.js:2 (removed)").inputValue(), "Keep this");
    await card.getByText("2 line comments will be sent").tap();
    await lists(card.locator(".line-comments p"), ["No. <b>Not</b> a sum", "Keep this"]);
    await audit(page);
    await press(card, "Reject");
    await lists(card, []);
    assert.deepEqual((await agent.status(run)).active[0].feedback.split("\n\n"), [
      "On `src/sum.js:2`, which reads `` const sum = `<img src=x>`; ``:\nNo. <b>Not</b> a sum",
      "On the removed line 2 of the old `src/sum.js`, which reads `const sum = (a, b) => a * b;`:\nKeep this",
    ]);

    await agent.report(run, "build");
    await shows(card.locator(".remark"), /const sum = `<img src=x>`;.*No\. <b>Not<\/b> a sum/s);
    assert.equal(await card.locator("img, .line-comment, .line-comments").count(), 0);

    // Somebody else rejects meanwhile, and other code takes the line's number.
    await margin("line 2").tap();
    await keyboard.type("Still wrong");
    const reject = (body) => api(`/${run.run_id}/reject`, { json: { step_id: "build", ...body } });
    assert.match((await reject({ lines: [{ ...LINE, line: 0 }] })).body.refused.message, /line/);
    assert.equal((await reject({ lines: [{ ...LINE, comment: "" }] })).status, 400);
    assert.equal((await reject({ lines: [LINE] })).status, 200);
    await shows(page.locator(".overtaken"), /1 line comment that you did not send/);
    code("const sum = (a, b) => a + b;");
    await agent.report(run, "build");
    await shows(card, /a \+ b.*1 line comment will be sent/s);
    assert.equal(await card.locator(".line-comment").count(), 0);
  });
});
