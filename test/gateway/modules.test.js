import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ask } from "../http/support.js";
import { eventually } from "../support/eventually.js";
import { writeFiles } from "../support/scratch.js";
import { fromHere, serve } from "./support.js";

const MAKE = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
const make = (name) => new McpServer({ name, version: "1" });\n`;
const noteLoad = (word) => `import { appendFileSync } from "node:fs"; appendFileSync("loads", "${word} ");\n`;
const nameAt = async (gateway, name) => (await gateway.connect(name)).getServerVersion().name;
const loads = ({ project }) => readFileSync(join(project.cwd, "loads"), "utf8");

test("every form of export is served, with no SDK installed beside it", async (t) => {
  const files = {
    "mcps/a.mcp.ts": `\uFEFF${MAKE}enum Name { A = "a" }\r\nexport const server: McpServer = make(Name.A);\r\n`,
    "mcps/b.mcp.js": `${MAKE}export default make("b").server;`,
    "mcps/c.mcp.mjs": `${MAKE}export const server = { getServer: () => make("c") };`,
    "mcps/d.mcp.ts": `${MAKE}await 0; export default async () => make("d");`,
    "mcps/e.mcp.js": `const { Server } = require("@modelcontextprotocol/sdk/server/index.js");
      exports.server = new Server({ name: "e", version: "1" });`,
    "mcps/f.mcp.mjs": `export { server } from "./shared/helper.mcp.mjs";`,
    "mcps/shared/helper.mcp.mjs": `${MAKE}import "zod/v3"; export const server = make("f");`,
    "mcps/größe 1.mcp.ts": `${MAKE}export default make("größe 1");`,
    "mcps/readme.md": "",
  };
  const gateway = await serve(t, { files });
  const names = ["a", "b", "c", "d", "e", "f", "größe 1"];
  assert.deepEqual(await Promise.all(names.map((name) => nameAt(gateway, name))), names);
  const { available } = await gateway.health();
  assert.deepEqual(available, [...names, "child", "memory", "module", "workflow"].sort());
});

test("a package installed beside a module wins over the gateway's", async (t) => {
  const files = {
    "node_modules/zod/package.json": '{"name": "zod"}',
    "node_modules/zod/index.js": 'exports.mark = "their zod";',
    "mcps/a.mcp.ts": `${MAKE}import { mark } from "zod"; export default make(mark);`,
  };
  assert.equal(await nameAt(await serve(t, { files }), "a"), "their zod");
});

test("a module and its helper are loaded by the first request, once however many arrive together", async (t) => {
  const module = (name) => `${MAKE}import "./shared/slow.js"; ${noteLoad(name)}export default () => make("${name}");`;
  const slow = `${noteLoad("helper")}await new Promise((resolve) => setTimeout(resolve, 100));`;
  const files = { "mcps/a.mcp.ts": module("a"), "mcps/b.mcp.ts": module("b"), "mcps/shared/slow.ts": slow };
  const gateway = await serve(t, { files });
  assert.deepEqual((await gateway.health()).loaded, []);
  assert.equal(existsSync(join(gateway.project.cwd, "loads")), false);
  // On a busy machine, loading the compiler could outlast a module's turn.
  await gateway.connect("module");
  await Promise.all([..."abababab"].map((name) => gateway.connect(name)));
  assert.deepEqual(loads(gateway).trim().split(" ").sort(), ["a", "b", "helper"]);
  assert.deepEqual((await gateway.health()).loaded.sort(), ["a", "b", "module"]);
});

test("a module that fails to load gives the reason, and is tried again once its file changes", async (t) => {
  const files = {
    "mcps/throws.mcp.mjs": `${noteLoad("try")}throw new Error("No API key");`,
    "mcps/syntax.mcp.ts": "export const = ;",
    "mcps/empty.mcp.js": "export const other = 1;",
    "mcps/missing.mcp.ts": 'import "./shared/gone.js";',
  };
  const gateway = await serve(t, { files });
  const reasons = { throws: /No API key/, syntax: /syntax.mcp.ts:1/, empty: /must export `server`/, missing: /gone/ };
  for (const [name, reason] of [...Object.entries(reasons), ["throws", /No API key/]])
    await assert.rejects(gateway.connect(name), reason);
  assert.equal(loads(gateway), "try ");
  assert.equal(await nameAt(gateway, "module"), "probe");

  for (const file of Object.keys(files))
    writeFiles(gateway.project.cwd, { [file]: `${MAKE}export default make("ok");` });
  for (const name of Object.keys(reasons)) assert.equal(await nameAt(gateway, name), "ok");
});

test("a module's stray error or unwritable answer harms no other call", async (t) => {
  const gateway = await serve(t);
  const client = await gateway.connect("module");
  await assert.rejects(client.call("unwritable"), /cannot be written as JSON/);
  await client.call("throwLater");
  await eventually(() => gateway.log().includes("A stray rejection"));
  assert.equal((await client.call("state")).calls, 3);
});

test("a file added later is served, and wins over a built-in name with a warning", async (t) => {
  const gateway = await serve(t);
  const { status, body } = await ask(gateway.urlOf("notes"));
  assert.equal(status, 404);
  assert.match(body.error.message, /Available: child, memory, module, workflow\./);

  const example = readFileSync(fromHere("../../examples/mcps/notes.mcp.ts"));
  writeFiles(gateway.project.cwd, { "mcps/notes.mcp.ts": example, "mcps/memory.mcp.ts": example });
  await (await gateway.connect("notes")).call("add_note", { text: "Hello" });
  const { content } = await (await gateway.connect("notes")).callTool({ name: "list_notes" });
  assert.deepEqual(content, [{ type: "text", text: "Hello" }]);
  assert.equal(await nameAt(gateway, "memory"), "notes");
  assert.equal(gateway.log().match(/Two servers are named "memory"/g).length, 1);
});
