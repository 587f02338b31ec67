import { messageOf } from "../lib/format.js";
import { redraw } from "../lib/redraw.js";
import { toast } from "../lib/toast.js";
import { request } from "./api.js";

export const session = { signed_in: false };

export async function readSession() {
  Object.assign(session, await request("/session"));
  redraw();
}

export function signOut() {
  request("/sign-out", { method: "POST" }).then(
    () => location.reload(),
    (error) => toast(messageOf(error)),
  );
}
