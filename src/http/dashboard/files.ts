// Serves the page's files, and a few from the server and from packages. A request only picks from a fixed list.
import { createHash } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, extname, join, sep } from "node:path";
import { lazy } from "../../support/lazy.ts";
import { packagePath } from "../../support/package.ts";
import { type Handler, isRead } from "../exchange.ts";

const JAVASCRIPT = "text/javascript; charset=utf-8";
const CONTENT_TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
  ".js": JAVASCRIPT,
  ".mjs": JAVASCRIPT,
};

/** Each is served as /vendor/<name>/<file>. `anchor` is something that the package exports, and `root` leads from it. */
const PACKAGES = [
  {
    name: "lit-html",
    anchor: "lit-html",
    root: "..",
    files: [
      "lit-html.js",
      "directive.js",
      "directive-helpers.js",
      "directives/guard.js",
      "directives/keyed.js",
      "directives/live.js",
      "directives/repeat.js",
      "directives/unsafe-html.js",
    ],
  },
  { name: "markdown-it", anchor: "markdown-it/package.json", root: "dist/browser", files: ["markdown-it.esm.min.mjs"] },
  { name: "dagre", anchor: "@dagrejs/dagre/package.json", root: "dist", files: ["dagre.esm.js"] },
  {
    name: "diff",
    anchor: "diff/package.json",
    root: "libesm",
    files: ["diff/line.js", "diff/base.js", "util/params.js", "util/yield.js"],
  },
];

const servedFiles = lazy(async (): Promise<Map<string, string>> => {
  const { resolve } = createRequire(import.meta.url);
  const own = (await readdir(packagePath("web"), { recursive: true })).filter((file) => extname(file) in CONTENT_TYPES);
  const paths = new Map(own.map((file) => [`/${file.replaceAll(sep, "/")}`, packagePath("web", file)]));
  for (const { name, anchor, root, files } of PACKAGES) {
    for (const file of files) paths.set(`/vendor/${name}/${file}`, join(dirname(resolve(anchor)), root, file));
  }
  paths.set("/view/attempts.js", packagePath("dist", "view", "attempts.js"));
  return paths.set("/", packagePath("web", "index.html"));
});

export const serveFile: Handler = async (request, response, url) => {
  const path = isRead(request) ? (await servedFiles()).get(url.pathname) : undefined;
  if (!path) return false;
  const content = await readFile(path);
  // By content, since npm gives every file of every release the same time.
  const etag = `"${createHash("sha256").update(content).digest("base64url")}"`;
  const headers = { "Content-Type": CONTENT_TYPES[extname(path)], "Cache-Control": "no-cache", ETag: etag };
  if (request.headers["if-none-match"] === etag) response.writeHead(304, headers).end();
  else response.writeHead(200, { ...headers, "Content-Length": content.length }).end(content);
  return true;
};
