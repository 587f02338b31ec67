export interface Statement {
  /** A named statement is planned once for each connection. */
  name?: string;
  text: string;
  values?: unknown[];
  silenceMs?: number;
}

export type Query = <Row = never>(statement: Statement) => Promise<Row[]>;
