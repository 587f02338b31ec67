import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { POSIX } from "../gates/gated.js";
import { BUGGY, begin, FIX, REPRODUCE } from "../proof/playing.js";
import { needsChromium } from "../support/browser.js";
import { eventually } from "../support/eventually.js";
import { press, shows, useBrowser } from "./support.js";

describe("the tests gate on the page", { skip: POSIX.skip || needsChromium.skip }, () => {
  const open = useBrowser();

  test("an approval names the tests that it accepts, and keeps the proof", async (t) => {
    const table = await begin(t, { files: BUGGY, env: { WORKFLOWS_DASHBOARD: "on" } });
    await table.play({ reproduce: REPRODUCE, fix: [FIX, "rm test/twice.test.js"] });
    const page = await open(
      t,
      { viewer: { url: new URL((await table.status()).dashboard).origin } },
      { run_id: table.id },
    );
    await shows(page.locator(".decision .notice"), /changed or lost, and approving accepts that: .*doubles/);
    await shows(page.locator(".decision .terminal"), /Lost.*doubles.*Shown.*adds others/s);
    await press(page, "Approve");
    await eventually(async () => (await table.status()).status === "completed");
    table.commit();
    assert.deepEqual((await table.proof("--no-run")).run.accepted.tests, [
      { file: "test/twice.test.js", name: "doubles" },
    ]);
  });
});
