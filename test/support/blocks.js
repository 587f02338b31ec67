import { executeBlock } from "../../src/blocks/execute.ts";
import { runCommand } from "../../src/process/command.ts";
import { createLog } from "../../src/support/log.ts";
import { readSettings } from "../../src/support/settings.ts";
import { renderInputs } from "../../src/template/render.ts";
import { scopeWith } from "../template/examples.js";
import { scratchFolder, scratchProject } from "./scratch.js";

/** A scratch project in which to run blocks one at a time, outside any workflow. */
export function blockBench(options) {
  const project = scratchProject(options);
  const settings = readSettings(project.env, project.cwd);
  const tmp = scratchFolder();
  const context = {
    cwd: project.cwd,
    tmp: () => tmp,
    env: project.env,
    settings,
    log: createLog(settings),
    signal: new AbortController().signal,
    runCommand,
    showOutput() {},
    fileOutputs: {},
  };
  const run = (type, inputs, more) => executeBlock(type, inputs, { ...context, written: inputs, ...more });
  /** The templates read `values` as `inputs`. */
  const runTemplate = (type, written, values, more) => {
    const { inputs, parts } = renderInputs(written, type.code, scopeWith({ inputs: values }));
    return run(type, inputs, { written, parts, ...more });
  };
  return { ...project, tmp, run, runTemplate };
}
