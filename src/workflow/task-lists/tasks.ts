// The tasks of `--each`, from a list as people keep one. Each task that is misread costs an agent's run.
import { asText, isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { listNames, quote } from "../../base/text.ts";
import type { Origin } from "../../engine/run.ts";
import { CommandFailed } from "../../support/errors.ts";
import { resolveInputs } from "../inputs.ts";
import { checkDepth } from "../limits.ts";
import type { Workflow } from "../workflow.ts";
import { type Entry, UnclearList } from "./entry.ts";
import { FIELD_NAMES, fieldOf, isClosed, issueIn, textOfIssue } from "./issue.ts";
import { untypedEntries } from "./lines.ts";
import { isListItem, markdownEntries } from "./markdown.ts";
import { beginsWithHeader, tableEntries } from "./table.ts";

const MOST_TASKS = 1000;
const MOST_LINES = 100_000;
/** As when it was pasted from a chat. */
const FENCED_WHOLE = /^```\w*\n([^`]*)```\s*$/;

export type ListedTask = Pick<Origin, "inputs" | "title" | "issue"> & {
  /** Names it in a refusal. */
  where?: string;
};

export interface TaskList {
  tasks: ListedTask[];
  /** What a reader might have taken for a task, and why it is none. */
  leftOut: { place: string; as: string }[];
}

/** What the workflow needs of each task. */
interface Needs {
  workflow: Workflow;
  /** The required inputs that the command line does not give. */
  open: string[];
  /** The input that a task's text is the value of. */
  only?: string;
}

/** `name` is the list's, whose extension may say its format. `shared` are every task's inputs, unless it has its own. */
export function readTasks(text: string, name: string, workflow: Workflow, shared: JsonObject): TaskList {
  if (text.trim() === "") throw new CommandFailed(`${name} has only blank lines, so there is nothing to run.`);
  if (text.includes("\0")) throw new CommandFailed(`${name} is not UTF-8 text. Save it as UTF-8.`);
  if (text.split(/\r\n?|\n/, MOST_LINES + 2).length > MOST_LINES + 1)
    throw new CommandFailed(`${name} is over the limit of 100,000 lines.`);
  const needs = needsOf(workflow, shared);
  const list: TaskList = { tasks: [], leftOut: [] };
  const firstPlaces = new Map<string, string>();
  try {
    for (const entry of entriesOf(text.replace(/\r\n?/g, "\n"), name, needs)) {
      const { place } = entry;
      const task = "value" in entry ? taskOf(entry.value, place, needs) : entry.leftOutAs;
      const first = typeof task === "string" ? undefined : firstPlaces.get(keyOf(task));
      if (typeof task === "string") list.leftOut.push({ place, as: task });
      else if (first) list.leftOut.push({ place, as: `the same as ${first.toLowerCase()}` });
      else {
        firstPlaces.set(keyOf(task), place);
        // The task's own inputs win, and also come first, since a run is named after its first input.
        const inputs = { ...task.inputs, ...shared, ...task.inputs };
        const { problems } = resolveInputs(workflow, inputs);
        if (problems.length > 0) throw new UnclearList(place, `cannot start. ${problems.join(" ")}`);
        list.tasks.push({ ...task, inputs, where: `${place} of ${name}` });
      }
      if (list.tasks.length > MOST_TASKS) throw new CommandFailed(`${name} has too many tasks: the limit is 1,000.`);
    }
  } catch (error) {
    throw error instanceof UnclearList ? new CommandFailed(`${error.place} of ${name} ${error.message}`) : error;
  }
  return list;
}

function needsOf(workflow: Workflow, shared: JsonObject): Needs {
  const left = Object.entries(workflow.inputs).filter(([name]) => !Object.hasOwn(shared, name));
  const open = left.filter(([, input]) => input.required && input.default === undefined);
  const [only] = [open, left].find((inputs) => inputs.length === 1) ?? [];
  return { workflow, open: open.map(([name]) => name), only: only?.[0] };
}

function entriesOf(given: string, name: string, { workflow, only = "" }: Needs): Entry[] {
  const inputs = Object.keys(workflow.inputs);
  const text = given.replace(FENCED_WHOLE, "\n$1");
  if (/\.[ct]sv$/i.test(name)) return tableEntries(text, inputs);
  if (/\.(md|markdown)$/i.test(name)) {
    if (text.split("\n").some(isListItem)) return markdownEntries(text);
    throw new UnclearList("No line", 'is an item of a list. Begin each task with "- ".');
  }
  if (beginsWithHeader(text, inputs))
    throw new UnclearList("The first line", "is a table's header. Give the table as a file that is named .csv.");
  return untypedEntries(text, workflow.inputs[only]?.type === "list");
}

/** Gives the task, or why it is left out. */
function taskOf(value: Json, place: string, needs: Needs): ListedTask | string {
  checkDepth(value);
  if (isJsonObject(value)) return Object.keys(value).length > 0 ? taskOfRecord(value, place, needs) : "empty";
  if (asText(value ?? "").trim() === "") return "empty";
  return { inputs: { [onlyInput(place, needs)]: value } };
}

/** A record is a map of inputs, an issue, or some of both. */
function taskOfRecord(record: JsonObject, place: string, needs: Needs): ListedTask | string {
  const { workflow, only = "", open } = needs;
  const isInput = (name: string): boolean => Object.hasOwn(workflow.inputs, name);
  const title = fieldOf(record, "title");
  if (workflow.inputs[only]?.type === "dict" && !Object.hasOwn(record, only)) {
    // Any map will do as the value, so its `number` need not be an issue's.
    const isIssue = title !== undefined && /^https?:.*\/issues\/\d+$/.test(fieldOf(record, "url") ?? "");
    if (isIssue && isClosed(record)) return "closed";
    return { inputs: { [only]: record }, ...(isIssue && { title, issue: issueIn(record, place) }) };
  }
  // What `--dry-run` prints can be filtered and given back.
  if (isJsonObject(record.inputs) && !isInput("inputs"))
    return {
      inputs: record.inputs,
      title,
      issue: isJsonObject(record.issue) ? issueIn(record.issue, place) : undefined,
    };

  const pick = (isWanted: (name: string) => boolean): JsonObject =>
    Object.fromEntries(Object.entries(record).filter(([name]) => isWanted(name)));
  const [inputs, fields] = [pick(isInput), pick((name) => FIELD_NAMES.includes(name) && !isInput(name))];
  if (Object.keys(fields).length === 0) return { inputs: record };
  if (isClosed(fields)) return "closed";

  const lacking = open.filter((name) => !Object.hasOwn(inputs, name));
  const target = (lacking.length === 1 ? lacking[0] : only) ?? "";
  const given = inputs[target] ?? "";
  const text = typeof given === "string" && textOfIssue(fields, given);
  if (target && text) inputs[target] = text;
  else if (Object.keys(inputs).length === 0) {
    onlyInput(place, needs);
    throw new UnclearList(place, "has no title and no body. From gh, ask for --json number,title,body,url.");
  }
  return { inputs, title, issue: issueIn(record, place) };
}

function onlyInput(place: string, { workflow, open, only }: Needs): string {
  if (only) return only;
  const has = open.length === 0 ? "no required input left" : `the required inputs ${listNames(open)}`;
  throw new UnclearList(place, `must be a JSON map of inputs, since ${quote(workflow.plan.name)} has ${has}.`);
}

/** Two issues with the same words are still two, and each is to be closed. */
function keyOf({ inputs, issue }: ListedTask): string {
  const values = Object.entries(inputs).map(([name, value]) => [name, asText(value).normalize()]);
  return JSON.stringify([values.sort(), issue]);
}
