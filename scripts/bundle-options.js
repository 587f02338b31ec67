// How esbuild bundles both the product and its tests.
import { readFileSync } from "node:fs";

const BUNDLED = [
  "@agentclientprotocol/sdk",
  "@modelcontextprotocol/sdk",
  "zod",
  "ajv",
  "js-yaml",
  "commander",
  "picomatch",
  "cross-spawn",
  "tinyglobby",
  "ignore",
  "stemmer",
  "lru-cache",
];

const { dependencies, optionalDependencies, devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

export const bundleOptions = {
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  external: Object.keys({ ...dependencies, ...optionalDependencies, ...devDependencies }).filter(
    (name) => !BUNDLED.includes(name),
  ),
  // Bundled CommonJS packages ask for Node's own modules with require().
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  logLevel: "warning",
};
