import type { Json } from "../../base/json.ts";
import type { Schema } from "../../support/schema.ts";

const COLUMN_TYPES = ["text", "integer", "real", "boolean", "json", "timestamp", "blob"] as const;

export interface Column {
  type: (typeof COLUMN_TYPES)[number];
  primary?: boolean;
  required?: boolean;
  default?: Json;
  check?: string;
  references?: string;
  on_delete?: "cascade" | "set_null" | "restrict";
  auto?: "uuid" | "created" | "updated";
}

export interface Index {
  columns: string[];
  name?: string;
  unique?: boolean;
  order?: string;
}

export interface Model {
  table: string;
  columns: Record<string, Column>;
  indexes: Index[];
}

export const NAMES: Schema = { type: "array", items: { type: "string", minLength: 1 }, jsonText: true };

// Unknown keys are let through: a model is often a workflow's input, and carries its author's notes.
export const MODEL: Schema = {
  type: "object",
  jsonText: true,
  required: ["table", "columns"],
  properties: {
    table: { type: "string", minLength: 1 },
    columns: {
      type: "object",
      minProperties: 1,
      additionalProperties: {
        type: "object",
        properties: {
          type: { enum: COLUMN_TYPES, default: "text" },
          primary: { type: "boolean" },
          required: { type: "boolean" },
          default: {},
          check: { type: "string" },
          references: { type: "string", pattern: "^.+\\.[^.]+$" },
          on_delete: { enum: ["cascade", "set_null", "restrict"] },
          auto: { enum: ["uuid", "created", "updated"] },
        },
      },
    },
    indexes: {
      type: "array",
      default: [],
      items: {
        type: "object",
        required: ["columns"],
        properties: {
          columns: { ...NAMES, minItems: 1 },
          name: { type: "string" },
          unique: { type: "boolean" },
          order: { enum: ["asc", "desc", "ASC", "DESC"] },
        },
      },
    },
  },
};

export function primaryKey({ columns }: Model): string[] {
  return Object.keys(columns).filter((name) => columns[name]?.primary);
}
