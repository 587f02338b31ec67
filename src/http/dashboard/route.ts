import type { IncomingMessage } from "node:http";
import type { Json } from "../../base/json.ts";
import { isRefusal, type Refusal, refuse } from "../../engine/refusal.ts";
import type { Person, Run } from "../../engine/run.ts";
import type { Receipt } from "../../runtime/receipt.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { personName } from "../../support/account.ts";
import { coerce } from "../../support/coerce.ts";
import { findProblems, type Schema } from "../../support/schema.ts";
import { readJsonBody, refused } from "../exchange.ts";

export interface Call {
  runtime: Runtime;
  request: IncomingMessage;
  query: URLSearchParams;
  /** The run or the batch that the path names, if it names one. */
  id: string;
}

/** Gives what to send as JSON, or a `Download`. It refuses by throwing what `refused` makes. */
export type Route = (call: Call) => Promise<object>;

export function accepted<Value>(value: Value | Refusal): Value {
  if (isRefusal(value)) throw refused(value);
  return value;
}

export class Download {
  readonly name: string;
  readonly type: string;
  readonly text: string;

  constructor(name: string, type: string, text: string) {
    this.name = name;
    this.type = type;
    this.text = text;
  }
}

export function runOf({ run, refusal }: Receipt): Run {
  if (refusal) throw refused(refusal);
  return run;
}

export async function load({ runtime, id }: Call): Promise<Run> {
  return runOf(await runtime.read(id));
}

export function personAtDashboard({ settings }: Runtime): Person {
  return { kind: "person", name: personName(settings), door: "dashboard" };
}

export const TEXT: Schema = { type: "string" };
/** The id of a Git tree, or at least as much of one as Git prints. */
export const TREE: Schema = { type: "string", pattern: "^[0-9a-f]{7,64}$" };

export function fields(properties: Record<string, Schema>, ...required: string[]): Schema {
  return { type: "object", properties, required, additionalProperties: false };
}

function checked<Value>(schema: Schema, given: Json, subject: string): Value {
  const value = coerce(schema, given);
  const problems = findProblems(schema, value, subject).slice(0, 10);
  if (problems.length === 0) return value as Value;
  throw refused(refuse("invalid_arguments", problems.map(({ message }) => message).join(" ")));
}

export async function readBody<Body>(schema: Schema, { request }: Call): Promise<Body> {
  return checked(schema, await readJsonBody(request), "The body");
}

/** A parameter that is left empty counts as left out. */
export function readQuery<Value>(schema: Schema, query: URLSearchParams): Value {
  return checked(schema, Object.fromEntries([...query].filter(([, value]) => value !== "")), "The query");
}

/** For a query that must have this parameter and no other. */
export function onlyParameter<Name extends string>(name: Name, { query }: Call): string {
  return readQuery<Record<Name, string>>(fields({ [name]: TEXT }, name), query)[name];
}
