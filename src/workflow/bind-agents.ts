import { didYouMean, listNames, quote } from "../base/text.ts";
import type { Profile } from "../engine/agents.ts";
import { againstMoney } from "../engine/budget.ts";
import { agentNamedBy, allSteps, mapSteps, type Plan } from "../engine/plan.ts";
import { UnboundName } from "./problems.ts";
import { PROJECT_FILE } from "./project-file.ts";

/** Trust covers each agent that a template may choose, so adding to this list would void existing grants. */
const OPEN_TO_TEMPLATES = ["claude", "codex"];

/**
 * Puts into a plan the profiles of the agents that it names, and that of an unattended run's stand-in.
 * `listed` has the names that the project's file gives.
 */
export function bindAgents(
  plan: Plan,
  profiles: Record<string, Profile>,
  standIn?: string,
  listed: string[] = [],
): Plan {
  const isKnown = (name: string): boolean => Object.hasOwn(profiles, name);
  const steps = mapSteps(plan.steps, ({ isAgentOptional, agent, ...step }) =>
    agent === undefined || (isAgentOptional && !isKnown(agent)) ? step : { ...step, agent },
  );
  const named = allSteps({ steps }).flatMap((step) => {
    const name = agentNamedBy(step);
    return step.task && name && /\{[{%]/.test(name) ? [...OPEN_TO_TEMPLATES, ...listed] : (name ?? []);
  });
  const names = [...new Set(standIn === undefined ? named : [...named, standIn])];
  const unknown = names.find((name) => !isKnown(name));
  if (unknown !== undefined) {
    const known = Object.keys(profiles);
    throw new UnboundName(
      `There is no agent ${quote(unknown)}, only ${listNames(known)}.${didYouMean(unknown, known)} Others go under agents in ${PROJECT_FILE}.`,
    );
  }
  const agents = Object.fromEntries(names.map((name) => [name, profiles[name] as Profile]));
  const bound = { ...plan, steps, ...(names.length > 0 && { agents }) };
  const objection = plan.budget?.usd !== undefined && againstMoney(bound, standIn);
  if (objection) throw new UnboundName(objection);
  return bound;
}
