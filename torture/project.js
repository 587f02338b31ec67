// The scratch project that a campaign works in.
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { scratchProject } from "../test/support/scratch.js";

const PROJECT = fileURLToPath(new URL("project", import.meta.url));
const SETTINGS = {
  agents: { scripted: { command: ["sh", join(PROJECT, "agent.sh")] } },
  copy: "local",
  sandbox: { read: [PROJECT] },
  commands: { setup: 'sh "$PROJECT/linger.sh" set-up && cp local built' },
};

export function projectFor(database, env, files) {
  const project = scratchProject({ files: { "stepgate.yaml": JSON.stringify(SETTINGS), ...files } });
  Object.assign(project.env, env, {
    PROJECT,
    COMMANDS_LOG: join(project.home, "commands.log"),
    AGENTS_LOG: join(project.home, "agents.log"),
    WORKFLOWS_TEMPLATE_PATHS: join(PROJECT, "workflows"),
    WORKFLOWS_TOOLS: "steps,automation",
    WORKFLOWS_JOB_HISTORY_MAX: "1000000",
    WORKFLOWS_LOG_LEVEL: "ERROR",
    WORKFLOWS_DATABASE_URL: database?.url,
  });
  return project;
}
