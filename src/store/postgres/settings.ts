import type { Query } from "./query.ts";

export async function readSetting(query: Query, name: string): Promise<string | undefined> {
  const [row] = await query<{ value: string }>({
    name: "read-setting",
    text: "select value from stepgate.settings where name = $1",
    values: [name],
  });
  return row?.value;
}

export async function writeSetting(query: Query, name: string, value: string | undefined): Promise<void> {
  const upsert =
    "insert into stepgate.settings values ($1, $2) on conflict (name) do update set value = excluded.value";
  await query(
    value === undefined
      ? { text: "delete from stepgate.settings where name = $1", values: [name] }
      : { text: upsert, values: [name, value] },
  );
}
