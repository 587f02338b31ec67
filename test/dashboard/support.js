import assert from "node:assert/strict";
import { after, before } from "node:test";
import axe from "axe-core";
import { ask, startListener } from "../http/support.js";
import { projectWith, startAutomation } from "../support/automation.js";
import { launchBrowser, openTab } from "../support/browser.js";
import { eventually } from "../support/eventually.js";

/** An agent's server and a separate viewer on the same runs. The `documents` are named workflows, and trusted. */
export async function startDashboard(t, documents = [], env = {}) {
  const texts = documents.map((document) => (typeof document === "string" ? document : JSON.stringify(document)));
  const project = projectWith(texts, { WORKFLOWS_TEMPLATE_PATHS: ".workflows", WORKFLOWS_USER: "ada", ...env });
  const [agent, viewer] = await Promise.all([startAutomation(t, project), startListener(t, project, ["viewer.js"])]);
  return {
    project,
    agent,
    viewer,
    begin: (workflow, more) => agent.call("start_workflow", { workflow, ...more }),
    api: (path, options) => ask(`${viewer.url}/api/runs${path}`, options),
  };
}

/** One browser for a suite. It gives a way to open a tab, which fails its test on a script error or a policy violation. */
export function useBrowser() {
  let browser;
  before(async () => {
    browser = await launchBrowser();
  });
  after(() => browser.close());
  return async (t, { viewer }, run, options) => {
    const context = await browser.newContext({
      viewport: { width: 1440, height: 900 },
      // Drawn without a GPU, an endless animation takes a whole core.
      reducedMotion: "reduce",
      permissions: ["clipboard-read", "clipboard-write"],
      ...options,
    });
    const { page, problems } = await openTab(
      context,
      `${viewer.url}/${run ? `#/runs/${run.run_id ?? run.job_id}` : ""}`,
    );
    t.after(async () => {
      await context.close();
      assert.deepEqual(problems, []);
    });
    return page;
  };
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

/** Leaves the page's requests to these URLs unanswered until the result is called. Each then goes on as it was sent. */
export async function holdRequests(page, pattern) {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  await page.route(pattern, (route) => released.then(() => route.continue()).catch(() => {}));
  return release;
}

export const goToRun = (page, run, query = "") =>
  page.evaluate((hash) => location.assign(hash), `#/runs/${run.run_id ?? run.job_id}${query}`);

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
