import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { blocksDocument, shell } from "../support/automation.js";
import { needsChromium } from "../support/browser.js";
import { eventually } from "../support/eventually.js";
import { goToRun, lists, node, numbered, press, shows, steps, useBrowser, useViewer } from "./support.js";

/** The list asks for each of its groups apart. */
const SHELVES = 6;

/** Whether its middle is what a click there would reach. */
const isInSight = (locator) =>
  locator.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });

describe("the page is easy to read", needsChromium, () => {
  const [start, open] = [useViewer(), useBrowser()];

  test("a wide table scrolls, and keeps its words whole", async (t) => {
    const dashboard = await start(t);
    const run = await dashboard.agent.start({ name: "wide", steps: [{ id: "plan", approval: true }] });
    const row = (cell) => `|${Array(14).fill(cell).join("|")}|`;
    await dashboard.agent.report(run, "plan", { output: [row("Coverage"), row("-"), row("1")].join("\n") });
    const page = await open(t, dashboard, run);
    const measured = await page.locator(".decision table").evaluate((table) => {
      const word = new Range();
      word.selectNodeContents(table.querySelector("th"));
      return { lines: word.getClientRects().length, scrolls: table.scrollWidth > table.clientWidth };
    });
    assert.deepEqual(measured, { lines: 1, scrolls: true });
  });

  test("a check of several lines has a whole banner, and its progress bar only its last state", async (t) => {
    const verify = [{ run: "printf '10%%\\r50%%\\r100%%\\r\\nbad\\n'\nexit 3" }];
    const dashboard = await start(t, [{ name: "lines", steps: [{ id: "fix", verify, max_attempts: 1 }] }]);
    const run = await dashboard.begin("lines");
    await dashboard.agent.report(run, "fix");
    const page = await open(t, dashboard, run);
    await shows(page.locator(".notices p"), /^[^`]*the check printf [^`]* … exited with 3\.$/);
    await shows(page.locator(".check .command"), /bad\\n'\nexit 3/);
    await lists(page.locator(".terminal"), ["100%\nbad"]);
  });

  test("search takes words in any order, and the keys lead from it and from the first screen", async (t) => {
    const dashboard = await start(t);
    const begin = (title) => dashboard.agent.start({ name: "fix-bug", steps: steps("a") }, { title });
    for (const title of ["Login timeout: 30 s", "Login page is blank", "Export is slow"]) await begin(title);
    const page = await open(t, dashboard);
    const { keyboard } = page;
    await shows(page.locator("main"), /Export is slow/);
    for (const [key, title] of [
      ["ArrowDown", "Export is slow"],
      ["ArrowDown", "Login page is blank"],
    ]) {
      await keyboard.press(key);
      await lists(page.locator(".row:focus .name"), [title]);
    }
    await keyboard.press("Enter");
    await lists(page.locator("h1"), ["Login page is blank"]);

    // A search also looks in a run's id and folder, which are random here. Neither holds a colon.
    await keyboard.type("/timeout: FIX-bug login");
    await keyboard.press("Enter");
    await lists(page.locator("h1"), ["Login timeout: 30 s"]);
    await begin("Timeout: second login");
    await lists(page.locator(".row .name"), ["Timeout: second login", "Login timeout: 30 s"]);
    await keyboard.press("/");
    await keyboard.press("ArrowDown");
    await lists(page.locator(".row:focus .name"), ["Timeout: second login"]);
  });

  test("Enter in the search box opens a match or nothing, however the list's requests end", async (t) => {
    const dashboard = await start(t);
    for (const title of ["Wanted: this", "Another"])
      await dashboard.agent.start({ name: "plain", steps: steps("a") }, { title });
    const page = await open(t, dashboard);
    await lists(page.locator(".row .name"), ["Another", "Wanted: this"]);
    const isSearch = (url) => Boolean(url.searchParams.get("query"));
    const search = page.getByRole("searchbox");

    await page.route(isSearch, (route) => route.fulfill({ status: 502 }));
    await search.fill("wanted:");
    await search.press("Enter");
    await shows(page.locator(".groups"), /502/);
    assert.doesNotMatch(page.url(), /runs\//);
    await page.unroute(isSearch);

    // A refresh overtakes the search, and is never answered.
    const held = [];
    await page.route(isSearch, (route) => held.push(route));
    await search.press("Enter");
    await eventually(() => held.length === SHELVES);
    await press(page, "Refresh");
    await eventually(() => held.length === 2 * SHELVES);
    for (const route of held.slice(0, SHELVES)) await route.continue();
    await lists(page.locator("h1"), ["Wanted: this"]);
  });

  test("a long loop lists its failed items first, and shows a running item's output unasked", async (t) => {
    const command = "case {{each.value}} in n3) exit 1;; n60) printf 'half\\rnearly'; sleep 60;; esac";
    const loop = shell("each", command, { for_each: numbered(60, "n"), continue_on_error: true });
    const dashboard = await start(t, [blocksDocument([shell("early", "exit 1"), loop], { name: "long" })]);
    const page = await open(t, dashboard, await dashboard.agent.submit("long"));
    await shows(page.locator(".panel"), /59 of 60 items, 1 failed\s+Item n3\s+Failed/);
    await lists(page.locator(".live .terminal"), ["nearly"]);
    await press(page, "Timeline");
    await shows(page.locator(".lane.item").first(), /Item n3\s/);
  });

  test("a long loop of steps lists its failed item first", async (t) => {
    const dashboard = await start(t);
    const loop = { id: "tasks", for_each: "steps.plan.output.list", steps: steps("do") };
    const run = await dashboard.agent.start({ name: "long", steps: [...steps("plan"), loop] });
    await dashboard.agent.report(run, "plan", { output: { list: numbered(20, "Task ") } });
    await dashboard.agent.report(run, "tasks[1].do");
    await dashboard.agent.report(run, "tasks[2].do", { status: "failure" });
    const page = await open(t, dashboard, run);
    await node(page, "tasks").click();
    await shows(page.locator(".item-list .name"), /^Task 2\nTask 1\nTask 3\n/);
  });

  test("a wide plan opens on its failure", async (t) => {
    const dashboard = await start(t);
    const blocks = numbered(30, "b").map((id) => shell(id, id === "b15" ? "exit 1" : "true"));
    const page = await open(t, dashboard, await dashboard.agent.run(blocks));
    await eventually(() => isInSight(node(page, "b15")));
    assert.ok((await page.locator(".graph").evaluate(({ scrollLeft }) => scrollLeft)) > 0);
  });

  test("a long run opens at the step in the URL, and each view keeps the reader's place", async (t) => {
    const dashboard = await start(t);
    const run = await dashboard.agent.start({ name: "long", steps: steps(...numbered(80, "s")) });
    const page = await open(t, dashboard);
    await goToRun(page, run, "?step=s70");
    await eventually(() => isInSight(node(page, "s70")));
    await goToRun(page, run, "?step=s20");
    await eventually(() => isInSight(node(page, "s20")));

    await node(page, "s50").scrollIntoViewIfNeeded();
    const top = () => page.locator("main").evaluate(({ scrollTop }) => scrollTop);
    const left = await top();
    // Playwright would first scroll to where the sticky tabs began.
    const show = (name) => page.getByRole("button", { name, exact: true }).dispatchEvent("click");
    await show("History");
    await eventually(() => isInSight(page.locator(".history .entry").first()));
    await show("Plan");
    await eventually(async () => (await top()) === left);
  });
});
