import { listNames } from "../base/text.ts";
import { Refusal } from "./errors.ts";
import { idOf, isUuid } from "./ids.ts";
import { idsWhere } from "./memories.ts";
import { among, insertInto, sql } from "./store/sql.ts";
import type { Transaction } from "./store/store.ts";

/** The ids of categories given by name or UUID. With `create`, an unknown name becomes a new category. */
export async function categoryIds(
  tx: Transaction,
  section: "record" | "query",
  given: string[] = [],
  create = false,
): Promise<string[]> {
  if (given.length === 0) return [];
  const names = given.map((name) => name.normalize().trim().toLowerCase().replace(/\s+/g, " "));
  const wanted = new Map(names.map((name) => [isUuid(name) ? name : idOf("category", name), name]));
  const known = await idsWhere(tx, sql`categories`, sql`id ${among([...wanted.keys()])}`);
  const unknown = [...wanted].filter(([id]) => !known.includes(id));
  const refused = unknown.map(([, name]) => name).filter((name) => !create || isUuid(name));
  if (refused.length > 0) {
    const advice = section === "record" && !create ? " Set record.allow_create_categories to create new ones." : "";
    throw new Refusal("MEM_UNKNOWN_CATEGORY", `Unknown in ${section}.categories: ${listNames(refused)}.${advice}`);
  }
  for (const [id, name] of unknown) await tx.run(insertInto("categories", { id, name }));
  return [...wanted.keys()];
}
