// `npm run generate` writes the Claude Code plugin from the hooks and the entry that init writes, and the shipped workflows.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { globSync } from "tinyglobby";
import { WAIT_FLAG } from "../plugin/own-copy.js";
import { BLOCK_TYPES } from "../src/blocks/registry.ts";
import { HOOKED, matcherFor, ourTool } from "../src/clients/setup/hooks.ts";
import { ENTRY_ENV } from "../src/clients/setup/server-entry.ts";
import { SERVER_NAME } from "../src/clients/setup/setup.ts";
import { HOOK_SECONDS, PLUGIN_FLAG, PLUGIN_PREFIX, STEP_TOOL_NAMES } from "../src/clients/watched.ts";
import { inputLines } from "../src/mcp/steps/prompts.ts";
import { loadWorkflowFile } from "../src/workflow/load.ts";

export const COMMANDS = "plugin/commands";
const { name, description, license } = JSON.parse(readFileSync("package.json", "utf8"));
const author = { name: "The Stepgate authors" };

/** With separate arguments it needs no shell, on any system. */
const launch = (command, ...options) => ({
  command: "node",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: Claude Code fills it in.
  args: ["${CLAUDE_PLUGIN_ROOT}/bin/stepgate", command, PLUGIN_FLAG, ...options],
});

/** The hook also watches a server that was registered by hand. It sees every step tool of its own, in order to allow it. */
function groupFor(event, tools) {
  const own = STEP_TOOL_NAMES.filter((tool) => event === "PreToolUse" || tools?.includes(ourTool(tool)));
  const options = event === "SessionStart" ? [WAIT_FLAG] : [];
  return {
    matcher: tools && matcherFor([...tools, ...own.map((tool) => PLUGIN_PREFIX + tool)]),
    hooks: [{ type: "command", ...launch("hook", ...options), timeout: HOOK_SECONDS }],
  };
}

/** The model is not offered these, so an agent that Stepgate started knows nothing of them. */
function commandFor(workflow) {
  const { plan, inputs } = workflow;
  const isNeeded = (input) => inputs[input].required && inputs[input].default === undefined;
  const hint = Object.keys(inputs).map((input) => (isNeeded(input) ? `<${input}>` : `[${input}]`));
  const orAsk = Object.keys(inputs).some(isNeeded) ? ", or ask me" : ", or leave them out";
  return [
    "---",
    `description: ${JSON.stringify(plan.description)}`,
    ...(hint.length > 0 ? [`argument-hint: ${JSON.stringify(hint.join(" "))}`] : []),
    "disable-model-invocation: true",
    "---",
    `Call Stepgate's start_workflow with ${JSON.stringify({ workflow: plan.name })}, and follow its replies until the run ends.`,
    ...(hint.length > 0 ? [`Take its inputs from my request${orAsk}:`, ...inputLines(workflow)] : []),
    "If I must run a `stepgate` command, tell me that I can type it here after a `!`.",
    "",
    "My request: $ARGUMENTS",
    "",
  ].join("\n");
}

export async function pluginFiles() {
  const shipped = await Promise.all(globSync("examples/*.yaml").map((file) => loadWorkflowFile(file, BLOCK_TYPES)));
  const isServed = (tools) => tools === ENTRY_ENV.WORKFLOWS_TOOLS;
  const commands = shipped.filter(({ plan, tools = [] }) => plan.kind === "steps" && tools.every(isServed));
  const json = (value) => JSON.stringify(value, null, 2);
  return {
    ".claude-plugin/marketplace.json": json({
      name,
      description,
      owner: author,
      plugins: [{ name, description, source: "./" }],
    }),
    // With no version, each commit is one, so an update always finds the latest.
    ".claude-plugin/plugin.json": json({
      name,
      description,
      author,
      license,
      commands: `./${COMMANDS}`,
      mcpServers: { [SERVER_NAME]: { ...launch("mcp"), env: ENTRY_ENV } },
      hooks: Object.fromEntries(Object.entries(HOOKED).map(([event, tools]) => [event, [groupFor(event, tools)]])),
    }),
    ...Object.fromEntries(commands.map((each) => [`${COMMANDS}/${each.plan.name}.md`, commandFor(each)])),
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  rmSync(COMMANDS, { recursive: true, force: true });
  for (const [file, text] of Object.entries(await pluginFiles())) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }
}
