// Bundles the entry points into dist/. A server that starts slowly is left out of Codex's first turn,
// so what start-up needs is bundled, and everything else is a chunk or a package loaded on first use.
import { execFileSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { build } from "esbuild";
import { bundleOptions } from "./bundle-options.js";

rmSync("dist", { recursive: true, force: true });

// Shared chunks would make the hook open some twenty files on every turn of an agent, so it is bundled apart.
const hookApart = {
  name: "hook-apart",
  setup: ({ onResolve }) =>
    onResolve({ filter: /\/hook\/hook\.ts$/ }, () => ({ path: "./hook/hook.js", external: true })),
};
await build({ ...bundleOptions, entryPoints: ["src/cli/hook/hook.ts"], outdir: "dist/hook" });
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
