import type { Value } from "../values.ts";

export interface Argument {
  /** A keyword, or `*` or `**` for a value that is spread. */
  name?: string;
  value: Expression;
}

/** The use of a filter or a test. */
export interface Application {
  name: string;
  args: Argument[];
}

export type Expression =
  | { kind: "literal"; value: Value }
  | { kind: "name"; name: string }
  | { kind: "list" | "tuple"; items: Expression[] }
  | { kind: "dict"; entries: [Expression, Expression][] }
  | { kind: "attribute"; target: Expression; name: string }
  | { kind: "item"; target: Expression; key: Expression }
  | { kind: "slice"; target: Expression; bounds: Expression[] }
  | Call
  | ({ kind: "filter" | "test"; target: Expression } & Application)
  | { kind: "unary"; operator: string; target: Expression }
  | { kind: "binary"; operator: string; left: Expression; right: Expression }
  | { kind: "compare"; first: Expression; rest: { operator: string; operand: Expression }[] }
  | { kind: "choice"; condition: Expression; chosen: Expression; otherwise?: Expression };

export interface Call {
  kind: "call";
  target: Expression;
  args: Argument[];
}

/** What is assigned to: a name, a namespace's attribute, or several of those to unpack into. */
export type Target = { name: string; attribute?: string } | Target[];

export interface Macro {
  name: string;
  parameters: { name: string; fallback?: Expression }[];
  body: Statement[];
}

export interface Loop {
  kind: "for";
  target: Target;
  items: Expression;
  condition?: Expression;
  recursive: boolean;
  body: Statement[];
  otherwise: Statement[];
}

export interface Branch {
  source: string;
  condition?: Expression;
  body: Statement[];
}

export type Action =
  | { kind: "text" }
  | { kind: "output"; value: Expression }
  | { kind: "if"; branches: Branch[] }
  | Loop
  | { kind: "set"; target: Target; value: Expression }
  | { kind: "capture"; target?: Target; filters: Application[]; body: Statement[] }
  | { kind: "with"; bindings: [Target, Expression][]; body: Statement[] }
  | ({ kind: "macro" } & Macro)
  | ({ kind: "call"; call: Call } & Macro);

/** `source` is the text itself, or the opening tag as it was written. */
export type Statement = Action & { source: string };
