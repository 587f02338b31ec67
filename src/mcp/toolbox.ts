import type { Runtime } from "../runtime/runtime.ts";
import { lazy } from "../support/lazy.ts";
import type { Log } from "../support/log.ts";
import type { Settings, ToolSetName } from "../support/settings.ts";
import { memoryTools } from "./memory-tools.ts";
import { listPrompts, type Prompt, promptText } from "./prompts.ts";
import { STEP_INSTRUCTIONS, STEP_TOOLS, type StepToolName } from "./step-tools.ts";
import type { Tool } from "./tool.ts";

/** Everything that a server offers, over any transport and to any number of clients. */
export interface Toolbox {
  instructions?: string;
  tools(): Promise<Tool[]>;
  prompts?: {
    list(): Promise<Prompt[]>;
    text(name: string, args: Record<string, string>): Promise<string | undefined>;
  };
  /** Leaves the runtime, which is not its own, open. */
  close(): Promise<void>;
}

export interface ToolboxOptions {
  settings: Settings;
  log: Log;
  sets: ToolSetName[];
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
  automation: async () => ({ tools: [] }),
  memory: ({ settings, log }) => memoryTools(settings, log),
};

export function createToolbox(options: ToolboxOptions): Toolbox {
  const { sets, runtime } = options;
  const opened = lazy(() => Promise.all([...new Set(sets)].map((name) => TOOL_SETS[name](options))));
  const forSteps: Partial<Toolbox> = {
    instructions: STEP_INSTRUCTIONS,
    prompts: {
      list: async () => listPrompts((await runtime()).library),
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
    async () => new (await import("./step-handlers.ts")).StepHandlers(await runtime(), dashboardUrl),
  );
  return Object.entries(STEP_TOOLS).map(([name, definition]) => ({
    name,
    ...definition,
    call: async (args, context) => (await handlers()).call(name as StepToolName, args, context),
  }));
}
