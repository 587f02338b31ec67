import type { Json } from "../../base/json.ts";
import { parseJson } from "../../base/parse-json.ts";
import { spacedJson } from "../../template/print.ts";
import type { Engine } from "./driver.ts";
import type { Column } from "./model.ts";

const ZONED_TIME = /^(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)(\.\d+)?(Z|[+-]\d\d:\d\d)$/;

/** A value in the form that the engine takes for this column. */
export function storedValue(value: Json, column: Column | undefined, engine: Engine): Json {
  if (value === null) return null;
  if (typeof value === "object") return spacedJson(value);
  if (column?.type === "json") {
    // Text that spells a map or a list has been serialised already, as by `| tojson`.
    return typeof value === "string" && parseJson(value) instanceof Object ? value : spacedJson(value);
  }
  if (typeof value !== "string") return value;
  if (column?.type === "blob" && engine === "postgresql") return `\\x${Buffer.from(value).toString("hex")}`;
  return column?.type === "timestamp" && engine === "mariadb" ? withoutZone(value) : value;
}

/** MariaDB's times have no zone, so they are kept in UTC. */
function withoutZone(text: string): string {
  const [, time, fraction = "", zone] = ZONED_TIME.exec(text) ?? [];
  const utc = time && new Date(`${time}${zone}`).toJSON();
  return utc ? `${utc.slice(0, 19)}${fraction}` : text;
}
