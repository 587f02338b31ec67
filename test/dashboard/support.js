import assert from "node:assert/strict";
import { after, before, beforeEach } from "node:test";
import axe from "axe-core";
import { ask, startListener } from "../http/support.js";
import { projectWith, startAutomation } from "../support/automation.js";
import { launchBrowser, openTab } from "../support/browser.js";
import { eventually } from "../support/eventually.js";

const WINDOW = { width: 1440, height: 900 };
const SCREENS = [
  { width: 1280, height: 800 },
  { width: 375, height: 667 },
  { width: 667, height: 375 },
];

function projectOf(documents, env) {
  const texts = documents.map((document) => (typeof document === "string" ? document : JSON.stringify(document)));
  return projectWith(texts, { WORKFLOWS_TEMPLATE_PATHS: ".workflows", WORKFLOWS_USER: "ada", ...env });
}

const dashboardOf = (agent, viewer) => ({
  project: agent.project,
  agent,
  viewer,
  begin: (workflow, more) => agent.call("start_workflow", { workflow, ...more }),
  api: (path, options) => ask(`${viewer.url}/api/runs${path}`, options),
});

/**
 * An agent's server and a separate viewer on the same runs, for a test that stops the viewer or gives it settings. The
 * `documents` are named workflows, and trusted.
 */
export async function startDashboard(t, documents = [], env = {}) {
  const project = projectOf(documents, env);
  return dashboardOf(...(await Promise.all([startAutomation(t, project), startListener(t, project, ["viewer.js"])])));
}

/**
 * One viewer for a suite, whose runs are deleted before each test. It gives a function like `startDashboard`. A test
 * that passes `documents`, even none, gets a project and an agent's server of its own.
 */
export function useViewer() {
  const stops = [];
  let shared;
  before(async () => {
    shared = await startDashboard({ after: (stop) => stops.push(stop) });
    Object.assign(shared.viewer, { isShared: true, env: { WORKFLOWS_RUNS_DIR: shared.project.runsDir } });
  });
  beforeEach(async () => {
    for (const { run_id } of (await shared.api("?limit=100")).body.runs)
      assert.equal((await shared.api(`/${run_id}`, { method: "DELETE" })).status, 200);
  });
  after(() => Promise.all(stops.map((stop) => stop())));
  return async (t, documents, env) => {
    const { viewer } = shared;
    if (!documents) return shared;
    return dashboardOf(await startAutomation(t, projectOf(documents, { ...viewer.env, ...env })), viewer);
  };
}

/**
 * One browser for a suite. It gives a way to open a tab, which fails its test on a script error or a policy violation.
 * Loading the page costs ten times as much as going to a run, so the tests of a shared viewer pass one tab on. A test gets
 * a new one by `isFresh`, or by any of Playwright's options but `viewport`.
 */
export function useBrowser() {
  let browser;
  let passedOn;
  before(async () => {
    browser = await launchBrowser();
  });
  after(() => browser.close());

  async function newTab(url, options) {
    const context = await browser.newContext({
      // Drawn without a GPU, an endless animation takes a whole core.
      reducedMotion: "reduce",
      permissions: ["clipboard-read", "clipboard-write"],
      ...options,
    });
    return openTab(context, url);
  }

  return async (t, { viewer }, run, { viewport = WINDOW, isFresh, ...options } = {}) => {
    const url = `${viewer.url}/${run ? hashOf(run) : ""}`;
    const isShared = viewer.isShared && !isFresh && Object.keys(options).length === 0;
    const { page, problems } = (isShared && passedOn) || (await newTab(url, { viewport, ...options }));
    t.after(async () => {
      if (isShared) {
        passedOn = undefined;
        await page.unrouteAll({ behavior: "ignoreErrors" });
        await leaveRun(page);
        passedOn = { page, problems };
      } else await page.context().close();
      assert.deepEqual(problems.splice(0), []);
    });
    if (page === passedOn?.page) {
      await page.setViewportSize(viewport);
      if (run) await goToRun(page, run);
    }
    return page;
  };
}

const hashOf = (run) => `#/runs/${run.run_id ?? run.job_id}`;

async function leaveRun(page) {
  await page.evaluate(() => location.assign("#/"));
  await page.locator(".on-list").waitFor();
}

/** Has the page read the run again from its start. */
export async function reopen(page, run) {
  await leaveRun(page);
  await goToRun(page, run);
}

export const steps = (...ids) => ids.map((id) => ({ id }));
export const press = (within, name) => within.getByRole("button", { name, exact: true }).click();
export const node = (page, id) => page.locator(".node", { has: page.getByTitle(id, { exact: true }) });

export const shows = (locator, pattern) =>
  eventually(async () => {
    assert.match((await locator.allInnerTexts()).join("\n"), pattern);
    return true;
  });

export const lists = (locator, expected) =>
  eventually(async () => {
    assert.deepEqual(await locator.allInnerTexts(), expected);
    return true;
  });

/** Fails on whatever axe finds serious, in either theme. */
export async function audit(page) {
  await lists(page.getByText("Loading…"), []);
  if (!(await page.evaluate(() => "axe" in globalThis))) await page.evaluate(axe.source);
  for (const theme of ["light", "dark"]) {
    const found = await page.evaluate(async (name) => {
      document.documentElement.dataset.theme = name;
      const { violations } = await axe.run({ resultTypes: ["violations"] });
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      return serious.flatMap(({ id, nodes }) =>
        nodes.map(({ target, failureSummary }) => `${id} ${target} ${failureSummary}`),
      );
    }, theme);
    assert.deepEqual(found, [], theme);
  }
}

/** Fails unless the open dialog's title and buttons are in sight without scrolling, on a laptop and on a phone. */
export async function fitsEveryScreen(page) {
  const before = page.viewportSize();
  for (const screen of SCREENS) {
    await page.setViewportSize(screen);
    const hidden = await page.locator("dialog").evaluate((dialog) => {
      const isInSight = (part) => {
        const { left, right, top, bottom } = part.getBoundingClientRect();
        return [top + 1, bottom - 1].every((y) => part.contains(document.elementFromPoint((left + right) / 2, y)));
      };
      const wide = [dialog, ...dialog.querySelectorAll("div")].filter((box) => box.scrollWidth > box.clientWidth);
      const parts = [...dialog.querySelectorAll("h2, .buttons button")];
      return [...wide, ...parts.filter((part) => !isInSight(part))].map(({ textContent }) => textContent);
    });
    assert.deepEqual(hidden, [], JSON.stringify(screen));
  }
  await page.setViewportSize(before);
}

/** Leaves the page's requests to these URLs unanswered until the result is called. Each then goes on as it was sent. */
export async function holdRequests(page, pattern) {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  await page.route(pattern, (route) => released.then(() => route.continue()).catch(() => {}));
  return release;
}

export const goToRun = (page, run, query = "") => page.evaluate((hash) => location.assign(hash), hashOf(run) + query);

export const numbered = (count, name) => Array.from({ length: count }, (_, at) => `${name}${at + 1}`);

/** Turns the bell on, and gives a way to read what it has announced since. */
export async function recordNotifications(page) {
  await page.evaluate(() => {
    globalThis.announced = [];
    globalThis.Notification = new Proxy(Notification, {
      construct: (_, [title, { body }]) => ({ count: announced.push(`${title}: ${body}`) }),
    });
  });
  await press(page, "Notify me when a run needs me");
  return () => page.evaluate(() => announced);
}
