// Shows a person all that trusting a workflow would let the server run.
import { quote } from "../base/text.ts";
import type { Profile } from "../engine/agents.ts";
import { checksOf, describeDemands } from "../engine/checks.ts";
import { type Check, globsOf, type PlanStep } from "../engine/plan.ts";
import type { Suite } from "../proof/suite.ts";
import { shellWord } from "../support/shell-word.ts";
import { isRunnerSetting } from "../workflow/suite.ts";
import type { Workflow } from "../workflow/workflow.ts";
import { indent, print } from "./terminal.ts";

export function printGrant({ plan }: Workflow): void {
  const lines = [
    ...plan.steps.flatMap(describeStep),
    ...describeSuite(plan.suite),
    ...Object.entries(plan.agents ?? {}).flatMap(describeAgent),
  ];
  print(`${quote(plan.name)} has the server run:\n${indent(lines.join("\n"), 2)}`);
}

function describeStep(step: PlanStep): string[] {
  const { id, task, verify, commit, forEach, with: given } = step;
  const lines = [
    ...(step.agent ? [`the agent ${quote(step.agent)}`] : []),
    ...describeGates(step),
    ...(given && (task || verify) && Object.keys(given).length > 0 ? [`with ${JSON.stringify(given)}`] : []),
    ...(task ? [`${task.type} ${JSON.stringify(task.inputs, null, 2)}`] : []),
    ...checksOf(step).flatMap(describeCheck),
    ...(commit ? ["a commit, with the repository's hooks"] : []),
    ...(forEach?.steps.flatMap(describeStep) ?? []),
  ];
  return lines.length > 0 ? [`${id}${forEach ? ", for each item" : ""}`, indent(lines.join("\n"), 2)] : [];
}

function describeAgent([name, profile]: [string, Profile]): string[] {
  const { client, command, model, args, allowedTools, deniedTools, mcpServers, commands, readOnly } = profile;
  const listed = (label: string, names: string[] | undefined): string | false =>
    Boolean(names?.length) && `${label} ${JSON.stringify(names)}`;
  const lines = [
    `$ ${[...(command ?? [client ?? ""]), ...(args ?? [])].map(shellWord).join(" ")}`,
    model && `with the model ${model}`,
    command ? "can do whatever you can" : readOnly ? "may read its folder" : "may edit its folder",
    listed("may run", commands),
    listed("may use", allowedTools),
    listed("may not use", deniedTools),
    listed("has the servers", mcpServers),
  ];
  return [`the agent ${quote(name)}`, indent(lines.filter(Boolean).join("\n"), 2)];
}

function describeSuite(suite: Suite | undefined): string[] {
  if (!suite) return [];
  const { setup, test, copy, sandbox, tests } = suite;
  const lines = [
    ...[setup ?? [], test].flat().map(({ run }) => `$ ${run}`),
    `takes for tests ${tests[0]?.globs.filter((glob) => !isRunnerSetting(glob)).join(" ")}`,
    ...(copy.globs.length > 0 ? [`with copies of ${copy.globs.join(" ")}`] : []),
    `with sandbox: ${typeof sandbox === "string" ? sandbox : JSON.stringify(sandbox)}`,
  ];
  return ["the tests, in a clean checkout", indent(lines.join("\n"), 2)];
}

function describeGates(step: PlanStep): string[] {
  const { tests, readOnly, protect, recheck, outputSchema, approval, route, onFailure } = step;
  return [
    tests && (tests === "red" ? "needs a new test that fails" : "needs the tests to pass"),
    readOnly && "changes no file",
    protect && `protects ${globsOf(protect).join(" ")}`,
    recheck && `checks again after a change to ${globsOf(recheck).join(" ")}`,
    outputSchema && "holds its output to a schema",
    route && `routes by ${quote(route.key)}`,
    onFailure && `goes back to ${quote(onFailure)} if it fails`,
    approval && "waits for your approval",
  ].filter((line) => typeof line === "string");
}

function describeCheck(check: Check): string[] {
  const demands = describeDemands(check);
  return [`$ ${check.run}`, ...(demands ? [`  It ${demands}`] : [])];
}
