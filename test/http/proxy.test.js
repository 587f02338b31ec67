import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { node, press, shows, steps, useBrowser } from "../dashboard/support.js";
import { serve } from "../gateway/support.js";
import { needsChromium } from "../support/browser.js";
import { bearer, TOKENS } from "./support.js";
import { needsOpenSsl, startTlsProxy } from "./tls-proxy.js";

describe("the dashboard behind a TLS proxy", { ...needsChromium, ...needsOpenSsl }, () => {
  const open = useBrowser();

  for (const keepsHost of [true, false]) {
    test(`a person signs in, watches, approves and signs out, with Host ${keepsHost ? "kept" : "replaced"}`, async (t) => {
      const proxy = await startTlsProxy(t, { keepsHost });
      const gateway = await serve(t, { env: { ...TOKENS, WORKFLOWS_ALLOWED_HOSTS: proxy.host } });
      proxy.forwardTo(gateway.url);
      const agent = await gateway.connect("workflow", { headers: bearer("agent-token") });
      const yaml = JSON.stringify({ name: "gated", steps: [{ id: "plan", approval: true }, ...steps("build")] });
      const { run_id, dashboard } = await agent.call("start_workflow", { yaml });

      const page = await open(t, { viewer: proxy }, { run_id }, { ignoreHTTPSErrors: true });
      await page.getByLabel("Admin token").fill("admin-token");
      await press(page, "Sign in");
      await shows(node(page, "plan"), /Running/);
      assert.equal(page.url(), dashboard);
      const [{ secure, httpOnly }] = await page.context().cookies();
      assert.deepEqual([secure, httpOnly], [true, true]);

      await agent.call("report_step_result", { run_id, step_id: "plan", output: "The plan" });
      await shows(page.locator(".decision"), /The plan/);
      await press(page, "Approve");
      await shows(node(page, "build"), /Running/);

      await page.evaluate(() => void fetch("/api/sign-out", { method: "POST" }));
      await page.getByLabel("Admin token").waitFor();
      assert.deepEqual(await page.context().cookies(), []);
    });
  }
});
