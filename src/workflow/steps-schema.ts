// The one schema of a step workflow. The loader checks against it, and the schema for editors is generated from it.
import type { JsonObject } from "../base/json.ts";
import type { Amounts } from "../engine/amounts.ts";
import type { Plan } from "../engine/plan.ts";
import type { Schema } from "../support/schema.ts";
import { TOOL_SETS, type ToolSetName } from "../support/settings.ts";
import { BUDGET } from "./budget-schema.ts";
import { closedMap, needsValue, type OneOrMore, oneOrMore, text } from "./schema-parts.ts";
import { type InputDeclaration, VALUE_TYPES } from "./workflow.ts";

export interface StepsDocument {
  name: string;
  description?: string;
  version?: string;
  author?: string;
  tags?: OneOrMore;
  jumps: Plan["jumps"];
  checkpoints?: boolean;
  budget?: Amounts;
  tools?: ToolSetName | ToolSetName[];
  inputs?: Record<string, InputDeclaration>;
  steps: StepDocument[];
}

export interface StepDocument {
  id: string;
  description?: string;
  instruction?: string;
  skill?: string;
  args?: string;
  group?: string;
  agent?: string | { use: string; optional?: boolean };
  max_attempts?: number;
  verify?: OneOrMore<string | CheckDocument>;
  tests?: "red" | "green";
  verify_timeout?: number;
  protect?: OneOrMore<string | { use: string }>;
  recheck?: OneOrMore<string | { use: string }>;
  read_only?: boolean;
  commit?: boolean;
  output_schema?: JsonObject;
  approval?: boolean;
  next?: OneOrMore;
  max_visits?: number;
  interactive?: boolean;
  may_end?: boolean;
  uses?: OneOrMore;
  type?: string;
  inputs?: JsonObject;
  retry_delay?: number;
  rerun?: boolean;
  route?: { key: string; pass?: OneOrMore; to?: Record<string, string> };
  on_failure?: string;
  for_each?: string;
  steps?: StepDocument[];
  include?: string;
  with?: JsonObject;
}

export interface CheckDocument {
  run?: string;
  use?: string;
  expect?: "success" | "failure";
  contains?: string;
  message?: string;
  lasting?: boolean;
}

const label = (description: string): Schema => ({ ...text(description), minLength: 1, maxLength: 1000 });
const flag = (description: string): Schema => ({ type: "boolean", description });
const count = (description: string): Schema => ({ type: "integer", minimum: 1, description });

/** One entry or a list of them, each being text or a map. */
const entries = (map: Schema, description: string): Schema => ({
  ...map,
  type: ["string", "array", "object"],
  items: needsValue({ ...map, type: ["string", "object"] }),
  description,
});

const CHECK = closedMap([], {
  run: needsValue(text("The command. It fails if any line does, or any part of a pipe.")),
  use: needsValue(label("The name of a command in stepgate.yaml.")),
  expect: needsValue({ type: "string", enum: ["success", "failure"], description: "What the command must end in." }),
  contains: { ...text("Text that its output must hold."), minLength: 1, needsValue: true },
  message: text("What the agent is told first when the check is not met."),
  lasting: needsValue(flag("False for a check that is true only for a while, which a proof then does not ask for.")),
});
const NAMED_FILES = closedMap(["use"], { use: label("The name of a list of globs in stepgate.yaml.") });

const ROUTE = closedMap(["key"], {
  key: label("The key of the output that is read."),
  pass: oneOrMore("The values that go on."),
  to: {
    type: "object",
    additionalProperties: label("A step."),
    description: "The step that each other value jumps to.",
  },
});

const STEP_KEYS: Record<string, Schema> = {
  id: label("Unique in the workflow."),
  description: text("What the step is for."),
  instruction: text("What the agent is told once the step starts."),
  skill: label("The skill that the agent is told to invoke."),
  args: text("The skill's arguments."),
  group: { ...text("Consecutive steps of one group are active together."), maxLength: 1000 },
  agent: needsValue({
    ...closedMap(["use"], {
      use: label("claude, codex, gemini, opencode, copilot, or one of the agents in stepgate.yaml."),
      optional: flag("In a project with no such agent, the step is done like any other."),
    }),
    type: ["string", "object"],
    minLength: 1,
    description: "A fresh agent that the server starts for the step.",
  }),
  max_attempts: needsValue(
    count("How often it may fail before the run does. 1, or 3 with verify, tests, protect, read_only or commit."),
  ),
  verify: needsValue(entries(CHECK, "Commands that the server runs on a success report.")),
  tests: needsValue({
    type: "string",
    enum: ["red", "green"],
    description: "red: a new or changed test must fail. green: such tests must now pass, and no other may break.",
  }),
  verify_timeout: needsValue({
    type: "number",
    exclusiveMinimum: 0,
    maximum: 86_400,
    description: "Seconds for each command. 600 by default.",
  }),
  protect: needsValue(entries(NAMED_FILES, "Globs of files that must not change during the step.")),
  recheck: needsValue(entries(NAMED_FILES, "Globs of files whose later change runs verify again.")),
  read_only: needsValue(flag("The step must change no file.")),
  commit: needsValue(
    flag("The server commits the run's changes once the step has passed, with its output as the message."),
  ),
  output_schema: needsValue({ type: "object", jsonText: true, description: "A JSON Schema that the output must fit." }),
  approval: needsValue(flag("A person must approve the output.")),
  // An empty list allows no jump.
  next: needsValue({ ...oneOrMore("The only steps or groups that it may jump to."), minItems: 0 }),
  max_visits: needsValue(count("How often it may start in all, retries not counted.")),
  interactive: flag("It talks with the user, so the agent may pause on it. True by default with skill."),
  may_end: needsValue(
    flag("Its agent may decline the task, which ends the run. On an include: its steps keep theirs."),
  ),
  uses: oneOrMore("Earlier steps whose outputs are handed over with it."),
  type: needsValue(label("A block type. The server then does the step.")),
  inputs: { type: "object", description: "The block's inputs." },
  retry_delay: {
    type: "number",
    minimum: 0,
    maximum: 3600,
    description: "Seconds before a block's second attempt, doubling after that.",
  },
  rerun: needsValue(flag("False fails a block that was interrupted, instead of running it again.")),
  route: needsValue({ ...ROUTE, description: "The server chooses the next step by a value in the output." }),
  on_failure: needsValue(label("The earlier step that the run goes back to when the last attempt fails.")),
  include: needsValue(label("A named step workflow, whose steps stand in this place.")),
  with: { type: "object", description: "The inputs of the included workflow." },
};

const stepList = (keys: Record<string, Schema>, description: string): Schema => ({
  type: "array",
  minItems: 1,
  items: closedMap(["id"], keys),
  description,
});

/** The loader has a better word for a loop inside a loop than "unknown key". */
const IN_A_LOOP = { ...STEP_KEYS, for_each: {}, steps: {} };
const AT_THE_TOP = {
  ...STEP_KEYS,
  for_each: needsValue(label("The list to loop over: inputs.NAME or steps.ID.output, followed by any .keys.")),
  steps: needsValue(stepList(IN_A_LOOP, "What a loop does for each item.")),
};

const INPUT = closedMap([], {
  type: { type: "string", enum: VALUE_TYPES, default: "str" },
  description: text("What to give."),
  default: { description: "Makes the input optional." },
  required: { type: "boolean", default: true },
});

export const STEPS_SCHEMA: Schema = closedMap(["name", "steps"], {
  name: label("What the workflow is started by."),
  description: text("What the workflow is for."),
  version: text("For your own use."),
  author: text("For your own use."),
  tags: oneOrMore("What list_workflows filters by."),
  jumps: needsValue({
    type: "string",
    enum: ["any", "back", "none"],
    default: "any",
    description: "Where an agent may jump.",
  }),
  checkpoints: flag("False keeps runs from recording their files in a Git repository."),
  budget: BUDGET,
  inputs: { type: "object", additionalProperties: INPUT, description: "Values given when the run starts." },
  tools: oneOrMore(`The tool sets that its instructions need, of ${TOOL_SETS.join(", ")}.`),
  steps: stepList(AT_THE_TOP, "In order."),
});
