import type { Engine } from "./driver.ts";

export function identifier(name: string, engine: Engine): string {
  const mark = engine === "mariadb" ? "`" : '"';
  return `${mark}${name.replaceAll(mark, mark + mark)}${mark}`;
}

export function identifiers(names: string[], engine: Engine): string {
  return names.map((name) => identifier(name, engine)).join(", ");
}

/** Text as a constant, for the places that take no parameter. */
export function textLiteral(text: string, engine: Engine): string {
  const quoted = `'${text.replaceAll("'", "''")}'`;
  if (engine === "sqlite" || !text.includes("\\")) return quoted;
  return `${engine === "postgresql" ? "E" : ""}${quoted.replaceAll("\\", "\\\\")}`;
}
