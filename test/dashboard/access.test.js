import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { prompt, shell } from "../support/automation.js";
import { needsChromium } from "../support/browser.js";
import { stepgate } from "../support/server.js";
import { audit, lists, node, press, shows, startDashboard, steps, useBrowser, useViewer } from "./support.js";

const MARKUP =
  "<img src=x onerror=alert(1)><script>alert(2)</script> [a](javascript:alert(3)) ![b](/b.png) <javascript:alert(4)>";
const VIEWS = ["Timeline", "History", "Details", "Plan"];

describe("the page for everyone", needsChromium, () => {
  const [start, open] = [useViewer(), useBrowser()];

  test("markup and javascript: links stay text in every field that a user or an agent fills", async (t) => {
    const first = { id: MARKUP, group: MARKUP, description: MARKUP, instruction: MARKUP, args: MARKUP, approval: true };
    const inputs = { given: { type: "str", description: "Any text" } };
    const marked = { name: MARKUP, description: MARKUP, inputs, steps: [{ ...first, verify: `echo '${MARKUP}'` }] };
    const dashboard = await startDashboard(t, [marked], { WORKFLOWS_USER: MARKUP });
    const { agent, api } = dashboard;
    const job = await agent.run([shell("say", `echo '${MARKUP}'; exit 1`), prompt("ask", MARKUP)]);
    const run = await dashboard.begin(MARKUP, { title: MARKUP, inputs: { given: MARKUP } });
    await agent.report(run, `${MARKUP}?`);
    await agent.report(run, MARKUP, { status: "progress", output: MARKUP });
    await agent.report(run, MARKUP, { output: { [MARKUP]: MARKUP } });
    await api(`/${run.run_id}/reject`, { json: { step_id: MARKUP, comment: MARKUP } });
    await agent.report(run, MARKUP, { output: `${MARKUP} [fine](https://example.com)\n\n|a|\n|-:|\n|1|` });

    const page = await open(t, dashboard, run);
    const assertInert = async () => {
      await lists(page.getByText("Loading…"), []);
      await lists(
        page.locator("body script, img:not([src='/icon.svg']), [onerror], a[href*='javascript:' i]:not([href^='#'])"),
        [],
      );
    };
    await shows(page.locator(".decision .prose"), /<img src=x onerror=alert\(1\)>/);
    assert.deepEqual(
      await page.locator(".decision a").evaluateAll((links) => links.map(({ href, rel }) => [href, rel])),
      [["https://example.com/", "noopener noreferrer"]],
    );
    for (const attempt of await page.locator(".attempt > summary").all()) await attempt.click();
    await page.getByText("What changed").click();
    await shows(page.locator(".panel"), /Rejected by <img[\s\S]*\+ <img/);
    for (const view of [...VIEWS, "Rewind"]) {
      await press(page, view);
      await assertInert();
    }
    await page.goto(`${dashboard.viewer.url}/#/runs/${job.job_id}`);
    await shows(page.locator(".asked, .panel"), /<script>[\s\S]*stdout\s+<img/);
    await assertInert();
  });

  test("axe finds nothing serious in either theme", async (t) => {
    const research = steps("a", "b").map((step) => ({ ...step, group: "research" }));
    const build = { id: "build", instruction: "Build it", verify: "grep good $STEP_OUTPUT_FILE", approval: true };
    const dashboard = await start(t, [{ name: "full", steps: [...research, build, ...steps("ship")] }]);
    const { agent } = dashboard;
    const page = await open(t, dashboard);
    await shows(page.locator("main"), /Start your first run/);
    await audit(page);

    await agent.report(await agent.start({ name: "broken", steps: steps("a") }), "a", { status: "failure" });
    const run = await dashboard.begin("full");
    for (const step of ["ship", "a", "b", "build"]) await agent.report(run, step);
    await agent.report(run, "build", { output: { good: true, count: 1, name: "x" } });
    await page.locator(".row", { hasText: "full" }).click();
    for (const attempt of [0, 1]) await page.locator(".attempt > summary").nth(attempt).click();
    await page.getByText("What changed").click();
    for (const view of ["Timeline", "History", "Plan", "Rewind"]) {
      await press(page, view);
      await audit(page);
    }
    await page.keyboard.press("Escape");
    await page.locator(".row", { hasText: "broken" }).click();
    await shows(page.locator(".panel"), /did a/);
    await audit(page);
    assert.equal(await page.evaluate(() => document.getAnimations().length), 0);
  });

  test("the keyboard alone finds a run, reads a step and changes the theme, which is remembered", async (t) => {
    const dashboard = await start(t);
    await dashboard.agent.start({ name: "wanted", steps: steps("a", "b") });
    await dashboard.agent.start({ name: "other", steps: steps("a") });
    const page = await open(t, dashboard, undefined, { isFresh: true });
    const type = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const theme = () => page.evaluate(() => getComputedStyle(document.documentElement).colorScheme);
    await lists(page.locator(".row .name"), ["other", "wanted"]);
    assert.equal(await theme(), "dark");
    await type("/", "Shift+Tab", "Enter", "Tab", "Tab", "Tab", "Tab", "Tab", "ArrowDown", "Enter");
    await shows(node(page, "a"), /Running/);
    for (let tabs = 0; tabs < 20 && (await page.locator(".node :focus").count()) === 0; tabs++) await type("Tab");
    await type("ArrowDown", "Enter");
    await lists(page.locator(".panel h2"), ["b"]);
    await type("Escape");
    await lists(page.locator(".panel h2"), ["a"]);
    await page.reload();
    assert.equal(await theme(), "light");
  });

  test("a phone in Chinese gets the page in Chinese, with nothing off its edge", async (t) => {
    const dashboard = await start(t);
    const long = "a-name-that-never-seems-to-end".repeat(4);
    const run = await dashboard.agent.start({ name: long, steps: [{ id: long, approval: true }, ...steps("b")] });
    await dashboard.agent.report(run, long, { output: long });
    const page = await open(t, dashboard, undefined, { locale: "zh-CN", viewport: { width: 390, height: 844 } });
    await shows(page.locator(".group h2"), /需要你处理/);
    await page.locator(".row").click();
    for (const view of ["时间线", "历史", "详情", "计划"]) {
      await press(page, view);
      assert.equal(await page.locator("main").evaluate((main) => main.scrollWidth), 390);
    }
    await press(page, "批准");
    await shows(node(page, "b"), /运行中/);
  });

  test("the sign-in page follows the theme and the language", async (t) => {
    const dashboard = await startDashboard(t, [], { WORKFLOWS_ADMIN_TOKEN: "admin-token" });
    const page = await open(t, dashboard, undefined, { locale: "zh-CN", colorScheme: "light" });
    const looks = () =>
      page.evaluate(() => [document.documentElement.lang, getComputedStyle(document.documentElement).colorScheme]);
    await lists(page.locator("h1"), ["登录 Stepgate"]);
    assert.deepEqual(await looks(), ["zh-CN", "dark"]);
    await page.evaluate(() => localStorage.setItem("theme", "light"));
    await page.reload();
    await page.getByLabel("管理员令牌").fill("wrong");
    await press(page, "登录");
    await lists(page.getByRole("alert"), ["管理员令牌不正确。"]);
    assert.deepEqual(await looks(), ["zh-CN", "light"]);
    await audit(page);
  });

  test("an open page asks for a token once one is set, and then offers Sign out, which reaches all its tabs", async (t) => {
    const dashboard = await startDashboard(t);
    const page = await open(t, dashboard, await dashboard.agent.start({ name: "plain", steps: steps("a") }));
    await shows(node(page, "a"), /Running/);
    await lists(page.getByRole("button", { name: "Sign out" }), []);
    const { cwd, env } = dashboard.project;
    await stepgate({ cwd, env: { ...env, WORKFLOWS_ADMIN_TOKEN: "admin-token" } }, "token", "set");
    await page.getByLabel("Admin token").fill("admin-token");
    await press(page, "Sign in");
    await shows(node(page, "a"), /Running/);

    const other = await page.context().newPage();
    await other.goto(page.url());
    await shows(node(other, "a"), /Running/);
    await press(page, "Sign out");
    for (const tab of [page, other]) await shows(tab.locator("h1"), /Sign in/);
  });
});
