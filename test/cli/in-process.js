// What init, doctor and the hook do, without a process for each call. Tests of their doors use the built command.
import { diagnose } from "../../src/clients/doctor/doctor.ts";
import { answerTo } from "../../src/clients/hook/events.ts";
import { applyPlan, planSetup } from "../../src/clients/setup/plan.ts";
import { readSettings } from "../../src/support/settings.ts";

const settingsOf = ({ env, cwd }) => readSettings(env, cwd);

/** `stepgate init`, less the starter. */
export async function setUp(project, client, choices) {
  await applyPlan(planSetup({ client, ...choices }, settingsOf(project)));
}

export const findingsIn = (project) => diagnose(settingsOf(project));

export const askHook = (project, event) => answerTo(event, settingsOf(project), "account");
