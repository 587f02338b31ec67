import { createRequire } from "node:module";
import type Pg from "pg";

export const pg: typeof Pg = load();

/**
 * pg asks `navigator` whether it runs on Cloudflare. Node 20 has none, so pg would try a `Response` instead, which
 * loads all of fetch and takes longer than pg itself.
 */
function load(): typeof Pg {
  const lent = "navigator" in globalThis ? undefined : { navigator: { userAgent: "Node.js" } };
  Object.assign(globalThis, lent);
  try {
    return createRequire(import.meta.url)("pg");
  } finally {
    if (lent) Reflect.deleteProperty(globalThis, "navigator");
  }
}
