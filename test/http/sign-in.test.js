import assert from "node:assert/strict";
import { test } from "node:test";
import { expiryOf, grantPass } from "../../src/http/tokens.ts";
import { TokenLock } from "../../src/store/token-lock.ts";
import { launchBrowser, needsChromium } from "../support/browser.js";
import { eventually } from "../support/eventually.js";
import { scratchProject, writeFiles } from "../support/scratch.js";
import { startServer } from "../support/server.js";
import { ask, bearer, openEvents, signIn, startListener, TOKENS } from "./support.js";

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
  await page.context().addCookies([cookie]);
  assert.equal((await page.reload()).status(), 401);
});

test("a sign-in holds until it expires or the token changes, and cannot be extended", async (t) => {
  const lock = await TokenLock.of("one");
  const pass = await grantPass("one", lock);
  const admits = (text, by = new TokenLock(lock.text)) =>
    expiryOf({ headers: { cookie: `other=1; stepgate1=${text}` } }, new URL("http://127.0.0.1:1/"), by) !== undefined;
  assert.equal(admits(pass), true);
  assert.equal(admits(pass, await TokenLock.of("one", lock)), true);
  assert.equal(admits(pass, await TokenLock.of("two", lock)), false);
  for (const altered of [`9${pass}`, pass.slice(0, -9), ""]) assert.equal(admits(altered), false);
  const inEightDays = Date.now() + 8 * 86_400_000;
  t.mock.method(Date, "now", () => inEightDays);
  assert.equal(admits(pass), false);
});

test("a sign-in that expires loses its event stream, and a bearer of the token does not", async (t) => {
  const clock = new URL("fixtures/clock.js", import.meta.url);
  const project = scratchProject({ env: { ...TOKENS, NODE_OPTIONS: `--import=${clock}` } });
  const viewer = await startListener(t, project, ["viewer.js"]);
  const [expiring, lasting] = [
    await openEvents(t, viewer, await signIn(viewer)),
    await openEvents(t, viewer, bearer("admin-token")),
  ];
  writeFiles(project.cwd, { "eight-days-later": "" });
  await eventually(expiring.hasEnded);
  const { run_id } = await (await startServer(t, project)).start({ name: "one", steps: [{ id: "a" }] });
  await eventually(() => lasting.heard().includes(run_id));
});

test("signing out ends that sign-in and its stream, in the next server too, and no other", async (t) => {
  const project = scratchProject({ env: TOKENS });
  const viewer = await startListener(t, project, ["viewer.js"]);
  const headers = await signIn(viewer);
  const isIn = async (headers) => (await ask(`${viewer.url}/api/session`, { headers })).body.signed_in;
  assert.deepEqual([await isIn(headers), await isIn({}), await isIn(bearer("admin-token"))], [true, false, false]);
  const events = await openEvents(t, viewer, headers);
  const answer = await ask(`${viewer.url}/api/sign-out`, { method: "POST", headers });
  assert.match(answer.headers["set-cookie"][0], /^stepgate\d+=; Max-Age=0;/);
  await eventually(events.hasEnded);
  const another = await signIn(viewer);
  await viewer.stop();
  await startListener(t, project, ["viewer.js"], { WORKFLOWS_PORT: viewer.port });
  const statusWith = async (headers) => (await ask(`${viewer.url}/api/runs`, { headers })).status;
  assert.deepEqual([await statusWith(headers), await statusWith(another)], [401, 200]);
});

test("behind a TLS proxy the cookie is Secure", async (t) => {
  const env = { ...TOKENS, WORKFLOWS_ALLOWED_HOSTS: "gate.test" };
  const { url } = await startListener(t, scratchProject({ env }), ["viewer.js"]);
  const headers = { Host: "gate.test", Origin: "https://gate.test" };
  const [cookie] = (await ask(`${url}/sign-in`, { json: { token: "admin-token" }, headers })).headers["set-cookie"];
  assert.match(cookie, /; Secure$/);
  assert.equal((await ask(`${url}/api/runs`, { headers: { ...headers, Cookie: cookie.split(";")[0] } })).status, 200);
});
