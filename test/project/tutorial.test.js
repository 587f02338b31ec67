import { test } from "node:test";
import { agentProject } from "../agents/support.js";
import { giveGitIdentity } from "../support/git.js";
import { scratchFolder } from "../support/scratch.js";
import { AGENT_SCRIPT, followTutorial } from "../support/tutorial.js";

// Its installation needs the npm registry, so test/package runs that.
test("the tutorial's commands lead to a proved branch", () => {
  const project = agentProject({ script: AGENT_SCRIPT });
  giveGitIdentity(project);
  followTutorial({ cwd: scratchFolder(), env: project.env });
});
