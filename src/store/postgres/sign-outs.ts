import type { Query } from "./query.ts";

export async function noteSignOut(query: Query, expiry: number): Promise<void> {
  await query({
    text: `
      with expired as (delete from stepgate.sign_outs where expiry < $2)
      insert into stepgate.sign_outs values ($1) on conflict do nothing`,
    values: [expiry, Date.now()],
  });
}

export async function hasSignOut(query: Query, expiry: number): Promise<boolean> {
  const text = "select from stepgate.sign_outs where expiry = $1";
  return (await query({ name: "has-sign-out", text, values: [expiry] })).length > 0;
}
