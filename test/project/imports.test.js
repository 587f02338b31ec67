import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { test } from "node:test";
import { globSync } from "tinyglobby";

/** Each room may import those before it. Files directly in src/ are entry points, and come last. */
const ROOMS = [
  "base",
  "proof",
  "engine",
  "support",
  "process",
  "git",
  "workspace",
  "checks",
  "clients",
  "template",
  "workflow",
  "store",
  "models",
  "memory",
  "blocks",
  "view",
  "runtime",
  "mcp",
  "http",
  "clients/hook",
  "clients/doctor",
  "cli",
];

const rankOf = (file) =>
  file.includes("/") ? ROOMS.findLastIndex((room) => file.startsWith(`${room}/`)) : ROOMS.length;
const sources = globSync("**/*.ts", { cwd: "src" }).map((file) => {
  const text = readFileSync(`src/${file}`, "utf8");
  return { file, text, imports: [...text.matchAll(/(?:from |import\()"([^"]+)"/g)].map(([, name]) => name) };
});
const resolved = (file, name) => posix.join(posix.dirname(file), name);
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
    offenders((file, name) => name.startsWith(".") && rankOf(resolved(file, name)) > rankOf(file)),
    [],
  );
});

test("no import leads round in a circle, even one of types or on demand", () => {
  const graph = new Map(sources.map(({ file, imports }) => [file, imports.map((name) => resolved(file, name))]));
  const cleared = new Set();
  const visit = (file, path) => {
    assert.ok(!path.includes(file), [...path.slice(path.indexOf(file)), file].join(" → "));
    if (!cleared.has(file)) for (const next of graph.get(file) ?? []) visit(next, [...path, file]);
    cleared.add(file);
  };
  for (const file of graph.keys()) visit(file, []);
});

test("the engine and the rules of proof import only the base, and none has a clock or randomness", () => {
  const isPure = (file) => /^(engine|proof|base)\//.test(file);
  assert.deepEqual(
    offenders((file, name) => isPure(file) && !(name.startsWith(".") && isPure(resolved(file, name)))),
    [],
  );
  const impure = sources.filter(
    ({ file, text }) => isPure(file) && /\b(Date\.now|new Date\(\)|Math\.random|process\.\w)/.test(text),
  );
  assert.deepEqual(
    impure.map(({ file }) => file),
    [],
  );
});

test("only the git room composes Git's commands", () => {
  const composes = /\.(run|runAsCommand|text|fields|ask)\(\s*\["|withOwnIndex|[[(]"git",/;
  assert.deepEqual(
    sources.filter(({ file, text }) => !file.startsWith("git/") && composes.test(text)).map(({ file }) => file),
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
