import type { Runtime } from "../runtime/runtime.ts";
import { lazy } from "../support/lazy.ts";
import type { Log } from "../support/log.ts";
import type { Settings, ToolSetName } from "../support/settings.ts";
import { AUTOMATION_TOOLS } from "./blocks/tools.ts";
import { memoryTools } from "./memory/tools.ts";
import { listPrompts, type Prompt, promptText } from "./steps/prompts.ts";
import { STEP_INSTRUCTIONS, STEP_TOOLS } from "./steps/tools.ts";
import type { CallContext, Tool, ToolDefinition, ToolResult } from "./tool.ts";

/** Everything that a server offers, over any transport and to any number of clients. */
export interface Toolbox {
  instructions?: string;
  tools(): Promise<Tool[]>;
  prompts?: {
    list(): Promise<Prompt[]>;
    text(name: string, args: Record<string, string>): Promise<string | undefined>;
  };
  /** Does not close the runtime. */
  close(): Promise<void>;
}

export interface ToolboxOptions {
  settings: Settings;
  log: Log;
  sets: ToolSetName[];
  /** Claude Code's plugin started the server. */
  isPlugin?: boolean;
  /** Called when a tool first needs it. */
  runtime(): Promise<Runtime>;
  /** Without a final slash. */
  dashboardUrl(): Promise<string | undefined>;
}

interface ToolSet {
  tools: Tool[];
  close?(): Promise<void>;
}

const TOOL_SETS: Record<ToolSetName, (options: ToolboxOptions) => Promise<ToolSet>> = {
  steps: async (options) => ({ tools: stepTools(options) }),
  automation: async (options) => ({ tools: automationTools(options) }),
  memory: ({ settings, log }) => memoryTools(settings, log),
};

export function createToolbox(options: ToolboxOptions): Toolbox {
  const { sets, runtime } = options;
  const opened = lazy(() => Promise.all([...new Set(sets)].map((name) => TOOL_SETS[name](options))));
  const forSteps: Partial<Toolbox> = {
    instructions: STEP_INSTRUCTIONS,
    prompts: {
      list: async () => listPrompts((await runtime()).library, options.isPlugin),
      text: async (name, args) => promptText((await runtime()).library, name, args),
    },
  };
  return {
    ...(sets.includes("steps") && forSteps),
    tools: lazy(async () => (await opened()).flatMap(({ tools }) => tools)),
    async close() {
      await Promise.all((await opened.ifStarted())?.map((set) => set.close?.()) ?? []);
    },
  };
}

function stepTools({ runtime, dashboardUrl }: ToolboxOptions): Tool[] {
  const handlers = lazy(
    async () => new (await import("./steps/handlers.ts")).StepHandlers(await runtime(), dashboardUrl),
  );
  return toolsOf(STEP_TOOLS, async (...call) => (await handlers()).call(...call));
}

function automationTools({ runtime }: ToolboxOptions): Tool[] {
  const handlers = lazy(() => import("./blocks/handlers.ts"));
  return toolsOf(AUTOMATION_TOOLS, async (...call) => (await handlers()).callAutomationTool(await runtime(), ...call));
}

function toolsOf<Name extends string>(
  definitions: Record<Name, ToolDefinition>,
  call: (name: Name, args: Record<string, unknown>, context: CallContext) => Promise<ToolResult>,
): Tool[] {
  return Object.entries<ToolDefinition>(definitions).map(([name, definition]) => ({
    name,
    ...definition,
    call: (args, context) => call(name as Name, args, context),
  }));
}
