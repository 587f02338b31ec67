import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { eventually } from "./eventually.js";
import { scratchProject } from "./scratch.js";
import { startServer } from "./server.js";

export const shell = (id, command, more) => ({ id, type: "Shell", inputs: { command }, ...more });
export const prompt = (id, text, more) => ({ id, type: "Prompt", inputs: { prompt: text }, ...more });
export const child = (id, workflow, inputs, more) => ({ id, type: "Workflow", inputs: { workflow, inputs }, ...more });

/** A block workflow's text. An output given as a string is its template, and keeps the type that it evaluates to. */
export function blocksDocument(blocks, { outputs = {}, name = "test", ...more } = {}) {
  const declared = Object.entries(outputs).map(([key, value]) => [
    key,
    typeof value === "string" ? { value, type: "dict" } : value,
  ]);
  return JSON.stringify({ name, description: "A test", blocks, outputs: Object.fromEntries(declared), ...more });
}

/** A scratch project whose `.workflows` holds these documents. */
export function projectWith(documents = [], env = {}) {
  const files = Object.fromEntries(documents.map((text, index) => [`.workflows/${index}.yaml`, text]));
  const project = scratchProject({ files, env });
  const read = (file) => (existsSync(join(project.cwd, file)) ? readFileSync(join(project.cwd, file), "utf8") : "");
  return { ...project, read, lines: (file) => read(file).split("\n").filter(Boolean) };
}

export async function startAutomation(t, project = projectWith(), env = {}) {
  const server = await startServer(t, project, env);
  const job = ({ job_id }) => server.call("get_job_status", { job_id });
  return {
    ...server,
    project,
    job,
    run: (blocks, more, inputs) =>
      server.call("execute_inline_workflow", { workflow_yaml: blocksDocument(blocks, more), inputs }),
    submit: (workflow, more) => server.call("execute_workflow", { workflow, mode: "async", ...more }),
    resume: ({ job_id }, response) => server.call("resume_workflow", { job_id, response }),
    jobWhen: (submitted, status) =>
      eventually(async () => {
        const found = await job(submitted);
        return found.status === status && found;
      }),
  };
}
