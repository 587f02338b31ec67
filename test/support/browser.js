import { chromium } from "playwright-core";
import { findProgram, needs } from "./programs.js";

const executablePath = findProgram(["chromium", "chromium-browser", "google-chrome"]);
const OFFLINE = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

export const needsChromium = needs("Chromium", executablePath);

export const launchBrowser = () => chromium.launch({ executablePath, args: OFFLINE });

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
