// Compiles the tests and what they import once, which saves each test process most of a second of loading.
import { readFileSync } from "node:fs";
import { relative } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { bundleOptions } from "./bundle-options.js";

// Tests find their fixtures from where they are written, not from where the bundle is.
const ownUrls = {
  name: "own-urls",
  setup: ({ onLoad }) =>
    onLoad({ filter: /\.js$/ }, ({ path }) => {
      if (relative(".", path).includes("node_modules")) return undefined;
      const url = JSON.stringify(pathToFileURL(path));
      return { contents: readFileSync(path, "utf8").replaceAll("import.meta.url", url) };
    }),
};

/** Gives the bundle of each file. Their paths sort in the order given, which is the order in which Node starts them. */
export async function bundleTests(files, outdir) {
  const entryPoints = files.map((file, place) => ({
    in: file,
    out: `${String(place).padStart(4, "0")}/${file.replace(/\.js$/, "")}`,
  }));
  await build({ ...bundleOptions, entryPoints, outdir, sourcemap: true, sourcesContent: false, plugins: [ownUrls] });
  return entryPoints.map(({ out }) => `${outdir}/${out}.js`);
}
