export type ErrorCode =
  | "MEM_INVALID_OPERATION"
  | "MEM_INVALID_TAXONOMY_KEY"
  | "MEM_MISSING_REQUIRED_FIELD"
  | "MEM_SCHEMA_VALIDATION_FAILED"
  | "SCOPE_UNRESOLVED"
  | "COMPARTMENT_REQUIRED"
  | "MEM_INVALID_CONTEXT_SCOPE"
  | "MEM_BOUNDARY_VIOLATION"
  | "MEM_UNKNOWN_CATEGORY"
  | "MEM_GRAPH_EVIDENCE_REQUIRED"
  | "MEM_OPERATION_FAILED"
  | "MEM_PROJECT_FLOW_EMPTY"
  | "MEM_PROJECT_ONBOARD_REQUIRES_INGEST"
  | "MEM_CHECKPOINT_CONFLICT"
  | "MEM_CHECKPOINT_INVALID"
  | "MEM_STORE_UNAVAILABLE"
  | "MEM_INTERNAL_ERROR";

/** A request that cannot be carried out. Nothing of it is kept. */
export class Refusal extends Error {
  readonly code: ErrorCode;
  /** The message without its prefix. */
  readonly reason: string;

  constructor(code: ErrorCode, reason: string, prefix: string = code) {
    super(`${prefix}: ${reason}`);
    this.code = code;
    this.reason = reason;
  }
}

export function invalid(reason: string): Refusal {
  return new Refusal("MEM_SCHEMA_VALIDATION_FAILED", reason);
}

/** A well-formed request that lacks something, or does not fit what is stored. */
export function failed(reason: string, prefix?: string): Refusal {
  return new Refusal("MEM_OPERATION_FAILED", reason, prefix);
}

/** Gives a field's value, or refuses the request if it is missing or empty. */
export function required<Value extends string | unknown[]>(value: Value | undefined, field: string): Value {
  if (value === undefined) throw failed(`${field} is required.`);
  if ((typeof value === "string" ? value.trim() : value).length === 0) throw failed(`${field} must not be empty.`);
  return value;
}
