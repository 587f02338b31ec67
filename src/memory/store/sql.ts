type List = readonly string[] | readonly number[];
export type Value = string | number | Buffer | null;
export type Row = Record<string, Value>;
export type Parameter = Value | List;

/** A statement, or part of one, whose values stay apart from its text. */
export class Sql {
  readonly #texts: readonly string[];
  readonly #holes: readonly (Parameter | Sql)[];

  constructor(texts: readonly string[], holes: readonly (Parameter | Sql)[] = []) {
    this.#texts = texts;
    this.#holes = holes;
  }

  /** `bind` is given each value in turn, and returns the text that stands for it. */
  render(bind: (value: Parameter) => string): string {
    return this.#holes.reduce<string>(
      (text, hole, at) => text + (hole instanceof Sql ? hole.render(bind) : bind(hole)) + this.#texts[at + 1],
      this.#texts[0] ?? "",
    );
  }
}

export function sql(texts: TemplateStringsArray, ...holes: (Value | Sql)[]): Sql {
  return new Sql(texts, holes);
}

/** Text of our own, such as a column's name. Never a caller's. */
export function raw(text: string): Sql {
  return new Sql([text]);
}

/** `in (...)`, as one parameter however long the list is. Each store has its own spelling for it. */
export function among(values: List): Sql {
  return new Sql(["", ""], [values]);
}

function joined(parts: (Value | Sql)[], separator: string): Sql {
  return new Sql(["", ...parts.slice(1).map(() => separator), ""], parts);
}

/** All the conditions that are present. */
export function allOf(...conditions: (Sql | false | undefined)[]): Sql {
  const present = conditions.filter((condition) => condition instanceof Sql);
  return present.length > 0 ? joined(present, " and ") : sql`true`;
}

export function insertInto(table: string, row: Row): Sql {
  return sql`insert into ${raw(table)} (${raw(Object.keys(row).join(", "))}) values (${joined(Object.values(row), ", ")})`;
}

/** Changes no row if there is already one with that key. */
export function insertIfNew(table: string, row: Row): Sql {
  return sql`${insertInto(table, row)} on conflict do nothing`;
}

export function update(table: string, changes: Row, where: Sql): Sql {
  const assignments = Object.entries(changes).map(([column, value]) => sql`${raw(column)} = ${value}`);
  return sql`update ${raw(table)} set ${joined(assignments, ", ")} where ${where}`;
}
