import { isJsonObject, type Json, type JsonObject } from "../../base/json.ts";
import { quote } from "../../base/text.ts";
import type { Engine } from "./driver.ts";
import type { Model } from "./model.ts";
import { identifier, identifiers } from "./quoting.ts";
import { storedValue } from "./stored-value.ts";

const OPERATORS = ["=", "==", "!=", "<>", "<", "<=", ">", ">=", "like", "ilike", "in", "is", "not"];

/** Writes the parts of one statement about a model. Values are collected in the order in which they are written. */
export class Writer {
  readonly values: Json[] = [];
  readonly model: Model;
  readonly engine: Engine;

  constructor(model: Model, engine: Engine) {
    this.model = model;
    this.engine = engine;
  }

  get table(): string {
    return identifier(this.model.table, this.engine);
  }

  names(...columns: string[]): string {
    return identifiers(columns, this.engine);
  }

  /** A placeholder for a value, converted for the column if one is named. */
  value(value: Json, column?: string): string {
    const stored = storedValue(value, column === undefined ? undefined : this.model.columns[column], this.engine);
    const number = this.values.push(stored);
    return this.engine === "postgresql" ? `$${number}` : "?";
  }

  where(filter: JsonObject = {}): string {
    const tests = Object.entries(filter).flatMap(([column, wanted]) => {
      const operators = Object.entries(isJsonObject(wanted) ? wanted : { "=": wanted });
      if (operators.length === 0) throw new Error(`where.${column} names no operator.`);
      return operators.map(([operator, value]) => this.#test(column, operator.trim().toLowerCase(), value));
    });
    return tests.length > 0 ? ` WHERE ${tests.join(" AND ")}` : "";
  }

  #test(column: string, operator: string, value: Json): string {
    const name = this.names(column);
    if (!OPERATORS.includes(operator)) {
      throw new Error(`where.${column} has the unknown operator ${quote(operator)}. Use one of ${OPERATORS.join(" ")}`);
    }
    if (operator === "in") {
      const choices = Array.isArray(value) ? value : [value];
      return choices.length > 0
        ? `${name} IN (${choices.map((item) => this.value(item, column)).join(", ")})`
        : "1 = 0";
    }
    if (operator === "is") return `${name} IS ${value === null ? "" : "NOT "}NULL`;
    if (operator === "like") return `${name} LIKE ${this.value(value)}`;
    if (operator === "ilike") return `LOWER(${name}) LIKE LOWER(${this.value(value)})`;
    const sign = operator === "==" ? "=" : operator === "not" || operator === "!=" ? "<>" : operator;
    if (value === null && (sign === "=" || sign === "<>")) return `${name} IS ${sign === "=" ? "" : "NOT "}NULL`;
    if (Array.isArray(value) && this.model.columns[column]?.type !== "json") {
      throw new Error(`where.${column} is compared with a list. To match any of its items, write {in: [...]}.`);
    }
    return `${name} ${sign} ${this.value(value, column)}`;
  }
}
