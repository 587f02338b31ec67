// The process that a dashboard starts for one order. Once it has the order, it can outlive the dashboard.
import { once } from "node:events";
import { type Refusal, refuse } from "../engine/refusal.ts";
import { mayActAsPerson } from "../runtime/callers.ts";
import { obey } from "../runtime/deputy/obey.ts";
import type { Begun, Order } from "../runtime/deputy/orders.ts";
import { openRuntime } from "../runtime/runtime.ts";
import { CommandFailed, messageOf } from "../support/errors.ts";
import { createLog } from "../support/log.ts";
import type { Settings } from "../support/settings.ts";
import { exitCleanly, SERVICE_DEADLINE_MS } from "./lifetime.ts";

export async function serveOrder(settings: Settings): Promise<void> {
  if (!process.send || !mayActAsPerson(settings)) throw new CommandFailed("Only the dashboard starts this program.");
  const [order] = (await once(process, "message")) as [Order];
  let answered: Promise<void> | undefined;
  const answer = (reply: Begun | Refusal): void => {
    answered ??= new Promise<void>((sent) => process.send?.(reply, () => sent())).then(() => {
      if (process.connected) process.disconnect?.();
    });
  };
  const log = createLog(settings);
  const opening = openRuntime(settings, log, { role: "runner" });
  const exit = exitCleanly(log, async () => (await opening).close(), SERVICE_DEADLINE_MS);
  await opening
    .then((runtime) => obey(runtime, order, answer))
    .catch((error) => answer(refuse("storage_error", messageOf(error))));
  await answered;
  exit();
}
