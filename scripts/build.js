// Bundles the entry points into dist/. A server that starts slowly is left out of Codex's first turn,
// so what start-up needs is bundled, and everything else is a chunk or a package loaded on first use.
import { execFileSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { build } from "esbuild";
import { bundleOptions } from "./bundle-options.js";

rmSync("dist", { recursive: true, force: true });

// The hook runs on every turn of an agent, so it is bundled apart, as one file. That is CommonJS, where a package is
// loaded only when the code that needs it first runs, and minified, since parsing it is a tenth of the time.
await build({
  ...bundleOptions,
  entryPoints: ["src/clients/hook/hook.ts"],
  outfile: "dist/hook.cjs",
  format: "cjs",
  splitting: false,
  minify: true,
  define: { "import.meta.url": "__url" },
  banner: { js: '"use strict"; const __url = require("node:url").pathToFileURL(__filename).href;' },
});
const hookApart = {
  name: "hook-apart",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /\/hook\/hook\.ts$/ }, () => ({ path: "hook", namespace: "apart" }));
    onResolve({ filter: /\.cjs$/, namespace: "apart" }, ({ path }) => ({ path, external: true }));
    onLoad({ filter: /./, namespace: "apart" }, () => ({
      contents: 'export const { runHook } = require("./hook.cjs");',
    }));
  },
};
await build({
  ...bundleOptions,
  entryPoints: readdirSync("src")
    .filter((file) => file.endsWith(".ts"))
    .map((file) => `src/${file}`),
  outdir: "dist",
  plugins: [hookApart],
});

// Only the entry point's own declarations are wanted, so its imports are neither read nor checked.
const DECLARE = "--ignoreConfig --declaration --emitDeclarationOnly --noCheck --noResolve --outDir dist/types";
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...DECLARE.split(" "), "src/index.ts"], {
  stdio: "inherit",
});
