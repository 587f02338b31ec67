// Builds dist/. A server that starts slowly is left out of Codex's first turn, and the hook runs on every turn of an
// agent. So each is one CommonJS file with its bytecode, in which a module runs only when it is first needed.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { setFlagsFromString } from "node:v8";
import { build } from "esbuild";
import { bundleOptions } from "./bundle-options.js";

/** The modules that are bundled apart from what imports them. Each comes before any that imports it. */
const BUNDLES = [
  { source: "src/clients/acp/call.ts", name: "acp.cjs" },
  { source: "src/cli/starts.ts", name: "stepgate.cjs" },
  { source: "src/clients/hook/hook.ts", name: "hook.cjs" },
];
const LOADER = "./src/support/compiled.ts";

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");

const { bytecodeOf, loadBundle, scriptOf } = await importSource(LOADER);
for (const { source, name } of BUNDLES) {
  const { outputFiles } = await build({
    ...bundleOptions,
    entryPoints: [source],
    write: false,
    format: "cjs",
    splitting: false,
    // A script that is loaded from bytecode cannot import(), so packages are required.
    supported: { "dynamic-import": false },
    // Its other build loads a second picomatch at run time.
    alias: { tinyglobby: createRequire(import.meta.url).resolve("tinyglobby") },
    define: { "import.meta": "importMeta" },
    banner: { js: '(function (module, require, importMeta) { "use strict";' },
    footer: { js: "})" },
    plugins: [{ name: "bundles-apart", setup: loadBundlesApart }],
  });
  writeFileSync(`dist/${name}`, inAscii(outputFiles[0].text));
  writeBytecode(`dist/${name}`);
}

await build({
  ...bundleOptions,
  entryPoints: readdirSync("src")
    .filter((file) => file.endsWith(".ts"))
    .map((file) => `src/${file}`),
  outdir: "dist",
  // Each file more that an entry point imports costs its start a millisecond or two.
  splitting: false,
  plugins: [{ name: "bundles-apart", setup: loadBundlesApart }],
});

// The page reads a history with the server's own module.
await build({ entryPoints: ["src/view/attempts.ts"], outfile: "dist/view/attempts.js", bundle: true, format: "esm" });

// Only the entry point's own declarations are wanted, so its imports are neither read nor checked.
// They come last, since the plugin takes them as the sign of a whole build.
const DECLARE = "--ignoreConfig --declaration --emitDeclarationOnly --noCheck --noResolve --outDir dist/types";
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...DECLARE.split(" "), "src/index.ts"], {
  stdio: "inherit",
});

async function importSource(file) {
  const { outputFiles } = await build({ entryPoints: [file], format: "esm", write: false });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}

/** esbuild escapes all but regular expressions and comments. One such character would double the source in memory. */
function inAscii(source) {
  return source.replace(/[\x80-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** V8 would leave each function for its first call. The flag is put back, since bytecode names the flags that it fits. */
function writeBytecode(bundle) {
  setFlagsFromString("--no-lazy");
  const script = scriptOf(bundle);
  setFlagsFromString("--lazy");
  writeFileSync(bytecodeOf(bundle), script.createCachedData());
}

function loadBundlesApart({ onLoad, initialOptions }) {
  onLoad({ filter: /\.ts$/ }, ({ path }) => {
    const bundle = BUNDLES.find(({ source }) => resolve(source) === path);
    if (!bundle || initialOptions.entryPoints.includes(bundle.source)) return undefined;
    const names = Object.keys(loadBundle(`../dist/${bundle.name}`, import.meta));
    const contents = `import { loadBundle } from "${LOADER}";
      export const { ${names} } = loadBundle("${bundle.name}", import.meta);`;
    return { contents, resolveDir: "." };
  });
}
