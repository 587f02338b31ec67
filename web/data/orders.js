import { t } from "../text/text.js";
import { order } from "./api.js";
import { hurryTasks } from "./live.js";

/**
 * Throws if any run was left out, since nothing else would tell of that.
 * @param {Offer} to
 * @param {object} body
 */
export async function give(to, body) {
  const { begun, left_out } = await order(to, body).finally(hurryTasks);
  if (left_out.length === 0) return;
  const reasons = left_out.map(({ run_id, reason }) => `${run_id}: ${reason}`);
  throw new Error([t.batch.partlyBegun(begun.length, left_out.length), ...reasons].join(" "));
}
