// What a person asks for on the page is done by a deputy: a process of its own, which ends when that is done.
// The page's server cannot do it. It may be a viewer, which runs nothing, or may be about to exit.
import { spawn } from "node:child_process";
import { type Refusal, refuse } from "../../engine/refusal.ts";
import type { Person } from "../../engine/run.ts";
import { packagePath } from "../../support/package.ts";
import type { Settings } from "../../support/settings.ts";
import type { Seen } from "../../view/batch.ts";
import { checkSize } from "../../workflow/limits.ts";
import { mayActAsPerson } from "../callers.ts";
import type { Runtime } from "../runtime.ts";

/** It names runs, and never an agent, a command, a workflow or a branch. */
export type Order = { by: Person } & (
  | { to: "land" | "pr"; seen: Seen[] }
  | { to: "revise"; seen: [Seen]; comment: string }
  | { to: "mend"; seen: [Seen] }
  | { to: "resume"; runs: string[] }
);

/** What becomes of the runs that were begun is stored in them. */
export interface Begun {
  begun: string[];
  left_out: { run_id: string; reason: string }[];
}

/** Answers as soon as the deputy has claimed the runs. No process is started for an order that is out of date. */
export async function giveOrder({ landings, settings }: Runtime, order: Order): Promise<Begun | Refusal> {
  if (order.to === "revise") checkSize(order.comment, "inputBytes");
  const refusal = "seen" in order && (await (await landings()).tasks.refuseUnseen(order.seen));
  return refusal || sendDeputy(order, settings);
}

function sendDeputy(order: Order, settings: Settings): Promise<Begun | Refusal> {
  const { cwd, env } = settings;
  return new Promise((resolve) => {
    const fail = (why: string): void => resolve(refuse("invalid_arguments", `Nothing was begun: ${why}`));
    if (!mayActAsPerson(settings))
      return fail("an agent or a check started this page's server. Use `stepgate viewer`.");
    const deputy = spawn(process.execPath, [packagePath("dist", "deputy.js")], {
      ...{ cwd, detached: true, windowsHide: true },
      // It serves nothing, and must not put back an admin token that has since been replaced.
      env: { ...env, WORKFLOWS_ADMIN_TOKEN: undefined, WORKFLOWS_HOST: undefined },
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    deputy.on("error", ({ message }) => fail(`no process could be started in ${cwd} (${message}).`));
    deputy.on("close", (code, signal) => fail(`the process that was to do it ended with ${signal ?? code}.`));
    deputy.on("spawn", () => deputy.send(order));
    deputy.on("message", (answer: Begun | Refusal) => resolve(answer));
    deputy.unref();
  });
}
