// The page in Chromium, served by the viewer while another process drives the runs.
import { once } from "node:events";
import { get } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { startListener } from "../test/http/support.js";
import { launchBrowser, needsChromium } from "../test/support/browser.js";
import { copyRun, fromRoot, median, report, sandbox, timed } from "./harness.js";
import { connectStdio } from "./rpc.js";

const ROUNDS = 5;
const UPDATES = 9;
/** Long enough for the page to have asked for all that an update makes it ask for. */
const SETTLE_MS = 600;
const output = "x".repeat(2048);
const cleanUps = [];

/** A store of `runs` finished runs, an agent's server on it, and a viewer. */
async function storeOf(runs) {
  const box = sandbox({ WORKFLOWS_DASHBOARD: "off" });
  const connect = () => connectStdio(fromRoot("dist/server.js"), box);
  const first = await connect();
  const id = await drive(first, 4, 4);
  await first.close();
  copyRun(box.runsDir, id, runs);
  const agent = await connect();
  cleanUps.push(agent.close);
  const { url } = await startListener({ after: (stop) => cleanUps.push(stop) }, box, ["viewer.js"]);
  return { agent, url };
}

async function drive(agent, steps, done, given = output) {
  const yaml = JSON.stringify({ name: "bench", steps: Array.from({ length: steps }, (_, n) => ({ id: `s${n}` })) });
  const { run_id } = await agent.call("start_workflow", { yaml });
  for (let n = 0; n < done; n++) await agent.call("report_step_result", { run_id, step_id: `s${n}`, output: given });
  return run_id;
}

/** Runs in the page: the time of the first frame after something matches a selector. */
function whenPainted(selector) {
  return new Promise((resolve) => {
    const look = () =>
      requestAnimationFrame(
        document.querySelector(selector) ? () => setTimeout(() => resolve(performance.now())) : look,
      );
    look();
  });
}

/** Opens a page with an empty cache, and gives it with the time until `selector` was painted. */
async function open(browser, url, selector) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, reducedMotion: "reduce" });
  await page.addInitScript(
    `globalThis.whenPainted = ${whenPainted}; globalThis.painted = whenPainted(${JSON.stringify(selector)})`,
  );
  await page.goto(url);
  return { page, ms: await page.evaluate(() => globalThis.painted) };
}

/** The two take turns. Gives the times of each, in order. */
async function listTimes(browser, urls) {
  const times = urls.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [at, url] of urls.entries()) {
      const { page, ms } = await open(browser, url, ".row");
      times[at].push(ms);
      await page.close();
    }
  }
  return times;
}

/** The median time from following a run's link, in a page that is loaded already, until `selector` is painted. */
async function openingTime(page, id, selector) {
  const move = async ([hash, awaited]) => {
    const began = performance.now();
    location.hash = hash;
    return (await globalThis.whenPainted(awaited)) - began;
  };
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    await page.evaluate(move, ["#/", ".welcome"]);
    times.push(await page.evaluate(move, [`#/runs/${id}`, selector]));
  }
  return median(times);
}

/** The median time from a click on a step to its panel's painting. */
async function clickTime(page) {
  const times = [];
  for (let n = 0; n < ROUNDS; n++) {
    const click = async (at) => {
      const began = performance.now();
      document.querySelectorAll(".node button")[at].click();
      return (await globalThis.whenPainted(`.panel[aria-label="Step s${at}"] .output-body`)) - began;
    };
    times.push(await page.evaluate(click, n));
  }
  return median(times);
}

/** With a run of `steps` open and nearly done: how it answers a click, and what each further report costs. */
async function watch(browser, { agent, url }, steps) {
  const run_id = await drive(agent, steps, steps - UPDATES - 1);
  const { page } = await open(browser, url, ".row");
  const opening = await openingTime(page, run_id, ".canvas:has(.node)");
  const click = await clickTime(page);
  await page.keyboard.press("Escape");
  await sleep(SETTLE_MS);

  let bytes = 0;
  const [stream] = await once(get(`${url}/api/events`), "response");
  stream.on("data", (chunk) => {
    bytes += chunk.length;
  });
  page.on("response", (response) => {
    bytes += Number(response.headers()["content-length"] ?? 0);
  });
  const delays = [];
  for (let n = steps - UPDATES - 1; n < steps - 1; n++) {
    const shown = page.evaluate((next) => globalThis.whenPainted(`.panel[aria-label="Step s${next}"]`), n + 1);
    delays.push(
      await timed(() => Promise.all([agent.call("report_step_result", { run_id, step_id: `s${n}`, output }), shown])),
    );
  }
  await sleep(SETTLE_MS);
  stream.destroy();
  await page.close();
  return { opening, click, delay: median(delays), bytes: bytes / UPDATES };
}

async function measure(browser) {
  const [small, large] = [await storeOf(100), await storeOf(10_000)];
  await (await open(browser, `${small.url}/icon.svg`, "svg")).page.close();
  const [few, many] = await listTimes(browser, [small.url, large.url]);
  report("First paint of the list, 10,000 runs against 100", { value: median(many), floor: median(few), atMost: 2 });
  report("  the first time after the server starts", { value: many[0], floor: few[0] });

  const [short, long] = [await watch(browser, small, 20), await watch(browser, large, 1000)];
  report("Opening a run, 1,000 steps against 20", { value: long.opening, floor: short.opening, atMost: 10 });
  report("A click on a step, 1,000 steps against 20", { value: long.click, floor: short.click, atMost: 3 });
  report("From a report to its painting, 1,000 steps", { value: long.delay, atMost: 500 });
  const sizes = { value: long.bytes, floor: short.bytes, unit: "bytes", atMost: 1.1 };
  report("An update: 1,000 steps, 10,000 runs against 20, 100", sizes);

  const line = "- A line of **Markdown**, with `code` in it.\n";
  const { page } = await open(browser, small.url, ".row");
  const times = [];
  for (const size of [2048, 2_000_000]) {
    times.push(
      await openingTime(page, await drive(small.agent, 1, 1, line.repeat(size / line.length)), ".output-body"),
    );
  }

  report("Showing an output, 2 MB against 2 KB", { value: times[1], floor: times[0], atMost: 5 });
}

if (needsChromium.skip) console.log(`  Skipped: ${needsChromium.skip}.`);
else {
  const browser = await launchBrowser();
  await measure(browser).finally(() => Promise.all([browser.close(), ...cleanUps.map((cleanUp) => cleanUp())]));
}
