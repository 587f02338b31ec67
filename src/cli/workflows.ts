// `stepgate workflows`.
import { relative } from "node:path";
import type { Runtime } from "../runtime/runtime.ts";
import { listedInfo } from "../view/workflow-info.ts";
import { listWorkflows, trustOf } from "../workflow/listing.ts";
import { print, printJson, printTable } from "./terminal.ts";

export async function printWorkflows({ library, settings }: Runtime, json: boolean): Promise<void> {
  const { listed, broken } = await listWorkflows(library, settings);
  if (json) {
    const workflows = listed.map((each) => {
      const { plan, shelf, file } = each.workflow;
      return { ...listedInfo(each), kind: plan.kind, source: shelf, file };
    });
    return printJson({ workflows, broken: broken.map(({ file, reason }) => ({ file, reason })) });
  }
  const rows = listed.map((each) => {
    const { plan, inputs, shelf = "", file = "" } = each.workflow;
    const from = shelf === "shipped" ? shelf : shelf === "project" ? relative(settings.cwd, file) : file;
    return [plan.name, plan.kind, trustOf(each), from, Object.keys(inputs).join(", ")];
  });
  printTable([["NAME", "KIND", "TRUST", "FROM", "INPUTS"], ...rows]);
  for (const { problem } of listed) if (problem) print(`\n${problem}`);
  for (const { file, reason } of broken) print(`\n${file} does not load:\n${reason}`);
}
