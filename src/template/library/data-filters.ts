import { isUtf8 } from "node:buffer";
import { createHash, getHashes } from "node:crypto";
import { asDict, asIndex, asString, isTruthy, itemsOf } from "../coerce.ts";
import { sortedEntries } from "../compare.ts";
import { fail, mention } from "../errors.ts";
import { nested, repeatText, rewrite, spend } from "../limits.ts";
import { jsonText } from "../print.ts";
import { replace } from "../split.ts";
import { Dict, type Value } from "../values.ts";
import { builtins } from "./builtin.ts";
import { loadJson } from "./load-json.ts";
import { valuesOf } from "./methods.ts";
import { onPrinted } from "./text-filters.ts";
import { yamlText } from "./yaml.ts";

const HASH_NAMES = new Map([
  ["blake2b", "blake2b512"],
  ["blake2s", "blake2s256"],
]);

/** Jinja's own `tojson`: sorted, and safe inside HTML. */
export const stockJsonFilter = builtins({
  "tojson(indent?)": (value, indent = null) =>
    rewrite(
      jsonText(value, { indent: margin(indent), order: sortedEntries }),
      /[<>&']/g,
      ([char]) => `\\u00${char.charCodeAt(0).toString(16)}`,
    ),
});

/** The filters that workflows have on top of Jinja's. */
export const dataFilters = new Map([
  ...builtins({
    "tojson(indent?, sort_keys?, ensure_ascii?, separators?)": (
      value,
      indent = null,
      sort = false,
      ascii = true,
      separators = null,
    ) => {
      const [comma, colon] = itemsOf(separators ?? []).map(asString);
      const order = isTruthy(sort) ? sortedEntries : undefined;
      return jsonText(value, { indent: margin(indent), comma, colon, ascii: isTruthy(ascii), order });
    },
    prettyjson: (value) => jsonText(value, { indent: "  " }),
    fromjson: (value) => loadJson(asString(value)),
    toyaml: (value) => `${yamlText(value)}\n`,
    keys: (value) => (value instanceof Dict ? value.keys() : []),
    values: (value) => (value instanceof Dict ? valuesOf(value) : []),
    "combine(other, recursive?)": (value, other, recursive = false) =>
      combine(asDict(value), asDict(other), isTruthy(recursive)),
  }),
  ...onPrinted(
    builtins<string>({
      quote: (text) => (text !== "" && !/[^\w@%+=:,./-]/.test(text) ? text : `'${replace(text, "'", `'"'"'`, -1)}'`),
      b64encode: (text) => Buffer.from(text).toString("base64"),
      b64decode: (text) => {
        const bytes = Buffer.from(text, "base64");
        return isUtf8(bytes) ? bytes.toString() : fail("the decoded bytes are not UTF-8 text");
      },
      "hash(algo?)": (text, algorithm = "sha256") => {
        const given = asString(algorithm).toLowerCase();
        const name = HASH_NAMES.get(given) ?? given.replace("_", "-");
        spend(20);
        if (!getHashes().includes(name)) fail(`there is no hash algorithm ${mention(given)}`);
        return createHash(name).update(text).digest("hex");
      },
    }),
  ),
]);

function margin(indent: Value): string | undefined {
  if (indent === null) return undefined;
  return typeof indent === "string" ? indent : repeatText(" ", asIndex(indent));
}

function combine(base: Dict, other: Dict, recursive: boolean): Dict {
  const merged = Dict.of(base.data());
  for (const [key, value] of other.data()) {
    const earlier = merged.get(key);
    const deep = recursive && earlier instanceof Dict && value instanceof Dict;
    merged.set(key, deep ? nested(() => combine(earlier, value, true)) : value);
  }
  return merged;
}
