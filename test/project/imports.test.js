import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { test } from "node:test";
import { globSync } from "tinyglobby";

/** Each room may import those before it. Files directly in src/ are entry points, and come last. */
const ROOMS = [
  "base",
  "engine",
  "support",
  "process",
  "template",
  "workflow",
  "store",
  "models",
  "memory",
  "blocks",
  "runtime",
  "view",
  "mcp",
  "http",
  "cli",
];

const rankOf = (file) => (file.includes("/") ? ROOMS.indexOf(file.split("/")[0]) : ROOMS.length);
const sources = globSync("**/*.ts", { cwd: "src" }).map((file) => {
  const text = readFileSync(`src/${file}`, "utf8");
  return { file, text, imports: [...text.matchAll(/(?:from |import\()"([^"]+)"/g)].map(([, name]) => name) };
});
const offenders = (breaksRule) =>
  sources.flatMap(({ file, imports }) =>
    imports.filter((name) => breaksRule(file, name)).map((name) => `${file} imports ${name}`),
  );

test("every folder in src is a known room", () => {
  assert.deepEqual(
    sources.filter(({ file }) => rankOf(file) < 0).map(({ file }) => file),
    [],
  );
});

test("imports point one way", () => {
  assert.deepEqual(
    offenders((file, name) => name.startsWith(".") && rankOf(posix.join(posix.dirname(file), name)) > rankOf(file)),
    [],
  );
});

test("the engine imports nothing outside itself, and has no clock or randomness", () => {
  assert.deepEqual(
    offenders((file, name) => file.startsWith("engine/") && !/^\.(\.\/base)?\//.test(name)),
    [],
  );
  const impure = sources.filter(
    ({ file, text }) => file.startsWith("engine/") && /\b(Date\.now|new Date|Math\.random|process\.\w)/.test(text),
  );
  assert.deepEqual(
    impure.map(({ file }) => file),
    [],
  );
});

test("only the adapter and the gateway know the MCP SDK's server", () => {
  const mayKnow = (file) => file === "mcp/adapter.ts" || file.startsWith("http/gateway/");
  assert.deepEqual(
    offenders(
      (file, name) => name.startsWith("@modelcontextprotocol/") && !name.includes("/client/") && !mayKnow(file),
    ),
    [],
  );
});
