import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { needsChromium } from "../support/browser.js";
import { makeRepository } from "../support/git.js";
import { writeFiles } from "../support/scratch.js";
import {
  audit,
  fitsEveryScreen,
  lists,
  node,
  numbered,
  press,
  shows,
  steps,
  useBrowser,
  useViewer,
} from "./support.js";

describe("the dialogs", needsChromium, () => {
  const [start, open] = [useViewer(), useBrowser()];

  test("each keeps its buttons on the screen, and a rewind lists every file and says what cannot be undone", async (t) => {
    const ids = numbered(40, "a-step-with-a-long-name-");
    const dashboard = await start(t, [
      { name: "flow", steps: [{ id: ids[0], next: [ids[39]] }, ...steps(...ids.slice(1))] },
    ]);
    const { project, agent } = dashboard;
    makeRepository(project);
    const run = await dashboard.begin("flow");
    writeFiles(
      project.cwd,
      Object.fromEntries(numbered(70, `src/${"long".repeat(12)}`).map((name) => [name, "new\n"])),
    );
    await agent.report(run, ids[0], { next_step_id: ids[39] });
    const page = await open(t, dashboard, run);
    const dialog = page.getByRole("dialog");
    const check = async () => {
      await fitsEveryScreen(page);
      await press(dialog, "Close");
    };

    await press(page, "Rewind");
    await dialog.getByLabel("Go back to").selectOption(ids[0]);
    await press(dialog, "Show 10 more");
    await shows(dialog.getByLabel("Files that stay changed"), /long1\s.*long9$/s);
    await fitsEveryScreen(page);
    await dialog.getByLabel("Also put the files back").check();
    await shows(dialog, /cannot be undone.*approved again.*Only the files.*can be brought back.*Files to put back/s);
    await audit(page);
    await check();
    for (const path of [["Waive"], ["Cancel run"], ["More actions", "Delete run"]]) {
      for (const name of path) await press(page, name);
      await check();
    }
  });

  test("Waive follows a step that is tried again, and keeps the reason", async (t) => {
    const dashboard = await start(t);
    const run = await dashboard.agent.start({
      name: "flaky",
      steps: [{ id: "fix", max_attempts: 3 }, ...steps("ship")],
    });
    const page = await open(t, dashboard, run);
    const dialog = page.getByRole("dialog");
    await press(page, "Waive");
    await dialog.getByLabel("Reason").fill("The runner is down");
    await dashboard.agent.report(run, "fix", { status: "failure" });
    await shows(dialog, /“fix” has begun again since you opened this/);
    await press(dialog, "Waive");
    await shows(node(page, "fix"), /Waived/);
    assert.equal((await dashboard.api(`/${run.run_id}`)).body.history.find(({ by }) => by).text, "The runner is down");
  });

  test("Tab stops at one row of the list, and then goes on to the open run", async (t) => {
    const dashboard = await start(t);
    const runs = [];
    for (const title of numbered(4, "Run "))
      runs.push(await dashboard.agent.start({ name: "plain", steps: steps("a") }, { title }));
    const page = await open(t, dashboard, runs[1]);
    await lists(page.locator(".row .name"), ["Run 4", "Run 3", "Run 2", "Run 1"]);
    await page.getByLabel("Folder").focus();
    await page.keyboard.press("Tab");
    await lists(page.locator(":focus .name"), ["Run 2"]);
    await page.keyboard.press("Home");
    await page.keyboard.press("Tab");
    await lists(page.locator("main :focus"), ["Rewind"]);
  });
});
