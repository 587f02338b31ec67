// `npm run test:clients` drives the real clients, with a scripted model and no network but loopback.
// It needs Linux, with unshare and ip.
//
//   npm run test:clients -- [--harness FILE] [--client NAME] [--programs FOLDER] [part of a scenario file's name ...]
//
// The binaries come from CLAUDE_BIN, CODEX_BIN and the like, or else are installed into a cache folder.
//
// To add a scenario, put a file beside this one. Its name must not end in .test.js, since `npm test` needs no client.
//
//   import { test } from "node:test";
//   import { CLIENTS, converse, workplace } from "./support/agent.js";
//
//   for (const client of CLIENTS) {
//     test(`${client} lists runs`, () =>
//       converse(workplace(), { client }, async (agent) => {   // Also takes runAgent's options, such as server: { url }.
//         assert.equal((await agent.call("list_runs")).total, 0);
//       }));
//   }
import { readdirSync } from "node:fs";
import { provideBinaries } from "./support/binaries.js";
import { ACP_CLIENTS, CLIENTS, harness, wanted } from "./support/options.js";

const files = readdirSync(new URL(".", import.meta.url))
  .filter((file) => file.endsWith(".js") && file !== "run.js")
  .filter((file) => wanted.length === 0 || wanted.some((part) => file.includes(part)));
if (files.length === 0) throw new Error(`No scenario file matches ${wanted.join(" or ")}.`);

provideBinaries([...CLIENTS, ...(files.includes("acp.js") ? ACP_CLIENTS : [])]);
harness.isolate();
for (const file of files) await import(`./${file}`);
