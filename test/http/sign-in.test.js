import assert from "node:assert/strict";
import { test } from "node:test";
import { isAdmin, signedInCookie } from "../../src/http/tokens.ts";
import { launchBrowser, needsChromium } from "../support/browser.js";
import { scratchProject } from "../support/scratch.js";
import { ask, startListener, TOKENS } from "./support.js";

test("a browser signs in and lands on its run, with the token in no URL, cookie or log", needsChromium, async (t) => {
  const viewer = await startListener(t, scratchProject({ env: TOKENS }), ["viewer.js"], {
    WORKFLOWS_LOG_LEVEL: "DEBUG",
  });
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const page = await browser.newPage();
  const visited = [];
  page.on("request", (request) => visited.push(request.url()));
  const submit = async (token) => {
    await page.getByLabel("Admin token").fill(token);
    await page.getByRole("button", { name: "Sign in" }).click();
  };

  const link = `${viewer.url}/#/runs/run_0123456789`;
  assert.equal((await page.goto(link)).status(), 401);
  await submit("agent-token");
  await page.getByText("That is not the admin token.").waitFor();
  await Promise.all([page.waitForEvent("load"), submit(" admin-token ")]);
  assert.equal(page.url(), link);
  assert.equal(await page.evaluate(async () => (await fetch("/api/runs")).status), 200);

  const [cookie] = await page.context().cookies();
  assert.equal(cookie.httpOnly, true);
  assert.doesNotMatch([...visited, cookie.value, viewer.log()].join(" "), /admin-token/);

  const session = () => page.evaluate(async () => (await fetch("/api/session")).json());
  assert.deepEqual(await session(), { signed_in: true });
  await page.request.post(`${viewer.url}/api/sign-out`);
  assert.deepEqual(await page.context().cookies(), []);
});

test("a cookie holds until it expires or the token changes, and cannot be extended", (t) => {
  const url = new URL("http://127.0.0.1:1/");
  const [cookie] = signedInCookie({ headers: {} }, url, "one").split(";");
  const admits = (text, token = "one") => isAdmin({ headers: { cookie: `other=1; ${text}` } }, url, token);
  assert.equal(admits(cookie), true);
  assert.equal(admits(cookie, "two"), false);
  assert.equal(admits(cookie.replace("=", "=9")), false);
  const inEightDays = Date.now() + 8 * 86_400_000;
  t.mock.method(Date, "now", () => inEightDays);
  assert.equal(admits(cookie), false);
});

test("behind a TLS proxy the cookie is Secure", async (t) => {
  const env = { ...TOKENS, WORKFLOWS_ALLOWED_HOSTS: "gate.test" };
  const { url } = await startListener(t, scratchProject({ env }), ["viewer.js"]);
  const headers = { Host: "gate.test", Origin: "https://gate.test" };
  const [cookie] = (await ask(`${url}/sign-in`, { json: { token: "admin-token" }, headers })).headers["set-cookie"];
  assert.match(cookie, /; Secure$/);
  assert.equal((await ask(`${url}/api/runs`, { headers: { ...headers, Cookie: cookie.split(";")[0] } })).status, 200);
});
