import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, get } from "node:http";
import { test } from "node:test";
import { EventStream } from "../../src/http/dashboard/events.ts";
import { openRuntime } from "../../src/runtime/runtime.ts";
import { createLog } from "../../src/support/log.ts";
import { readSettings } from "../../src/support/settings.ts";
import { eventually } from "../support/eventually.js";
import { scratchProject } from "../support/scratch.js";

test("a reader that has stopped reading is dropped, and the others hear on", async (t) => {
  const { env, cwd } = scratchProject();
  const settings = readSettings(env, cwd);
  const runtime = await openRuntime(settings, createLog(settings), { role: "runner" });
  const stream = new EventStream(runtime);
  const responses = {};
  const server = createServer(({ url }, response) => {
    responses[url] = response;
    stream.add(response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => {
    server.close().closeAllConnections();
    return runtime.close();
  });
  const open = async (path) =>
    (await once(get(`http://127.0.0.1:${server.address().port}${path}`), "response"))[0].on("error", () => {});

  let heard = "";
  (await open("/keen")).on("data", (chunk) => {
    heard += chunk;
  });
  await open("/stalled");
  // More than the system's buffers hold, as hours of events would be.
  responses["/stalled"].write(Buffer.alloc(32 * 1024 * 1024, ":"));

  const { run } = await runtime.start({ yaml: "{name: a, steps: [{id: a}]}" }, {});
  await eventually(() => heard.includes(run.id));
  assert.deepEqual([responses["/stalled"].destroyed, responses["/keen"].destroyed], [true, false]);
});
