import { chromium } from "playwright-core";
import { findProgram, needs } from "./programs.js";

const executablePath = findProgram(["chromium", "chromium-browser", "google-chrome"]);
// Chromium without its windows, where a tab costs a quarter less. The benchmark must pay what users pay.
const shellPath = process.env.NODE_TEST_CONTEXT && findProgram(["chromium-headless-shell"]);
const OFFLINE = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];
// Each window would load the address bar's pop-ups, which cost more than the page under test.
const UNUSED_FEATURES = ["WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess"];
// Chromium heeds only the last --disable-features, so ours repeats those of Playwright's that keep it offline and steady.
const PLAYWRIGHT_DISABLES = [
  "AimEnabled",
  "AvoidCorsURLLoaderRestartOnRedirect",
  "AvoidUnnecessaryBeforeUnloadCheckSync",
  "DestroyProfileOnBrowserClose",
  "HttpsFirstBalancedModeAutoEnable",
  "HttpsUpgrades",
  "LensOverlay",
  "MediaRouter",
  "NetworkTimeServiceQuerying",
  "OptimizationHints",
  "PaintHolding",
  "PreconnectToSearch",
  "ThirdPartyStoragePartitioning",
];
const args = [...OFFLINE, `--disable-features=${[...PLAYWRIGHT_DISABLES, ...UNUSED_FEATURES].join()}`];

export const needsChromium = needs("Chromium", executablePath);

/** Chromium's headless shell if it is installed, and the whole browser for notifications, which the shell refuses. */
export async function launchBrowser() {
  const launched = new Map();
  function browserFor({ permissions = [] } = {}) {
    const path = (!permissions.includes("notifications") && shellPath) || executablePath;
    if (!launched.has(path)) launched.set(path, chromium.launch({ executablePath: path, args }));
    return launched.get(path);
  }
  return {
    newContext: async (options) => (await browserFor(options)).newContext(options),
    newPage: async (options) => (await browserFor(options)).newPage(options),
    close: () => Promise.all([...launched.values()].map(async (browser) => (await browser).close())),
  };
}

/** A tab, and the script errors, policy violations and pop-ups that it meets. */
export async function openTab(context, url) {
  const page = await context.newPage();
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("console", (message) => /Content Security Policy/i.test(message.text()) && problems.push(message.text()));
  page.on("dialog", (dialog) => {
    problems.push(`A dialog said: ${dialog.message()}`);
    dialog.dismiss();
  });
  await page.goto(url);
  return { page, problems };
}
