// A CSV or TSV file. Its header says which column is the task, and so which character parts the columns.
import { CsvError, type Info, parse } from "csv-parse/sync";
import { listNames, quote } from "../../base/text.ts";
import { type Entry, lineAt, UnclearList } from "./entry.ts";
import { FIELD_NAMES, TEXT_FIELDS } from "./issue.ts";

const DELIMITERS = [",", ";", "\t", "|"];
/** A spreadsheet may have a title and notes above its header. */
const LINES_TO_HEADER = 10;

interface Row {
  index: number;
  cells: string[];
}

interface Header extends Row {
  delimiter: string;
}

export function tableEntries(text: string, inputs: string[]): Entry[] {
  const headers = headersIn(text, inputs);
  // A header of one column shows no delimiter, so one is chosen that the text does not contain.
  const header = headers.find(({ cells, delimiter }) => cells.length > 1 || !text.includes(delimiter)) ?? headers[0];
  if (!header) {
    const columns = listNames([...new Set([...inputs, "title"])], "or");
    throw new UnclearList("Line 1", `is no header that names the tasks' column. Call that column ${columns}.`);
  }
  const names = header.cells.map((cell) => nameOf(cell, inputs));
  const twice = names.find((name, at) => name && names.indexOf(name) < at);
  if (twice) throw new UnclearList(lineAt(header.index), `has two columns called ${quote(twice)}.`);

  const others = header.cells.filter((cell, at) => cell && !names[at]);
  const ignored = others.length > 0 ? [{ place: `What is under ${listNames(others)}`, leftOutAs: "for no input" }] : [];
  const rows = rowsOf(text, header.delimiter).flatMap(({ index, cells }): Entry | [] => {
    const place = lineAt(index);
    if (index < header.index) return { place, leftOutAs: "above the header" };
    if (cells.join() === header.cells.join()) return [];
    if (cells.length > header.cells.length && cells.slice(header.cells.length).some(Boolean))
      throw new UnclearList(
        place,
        `has more cells than the header. Put quotes around text with ${quote(header.delimiter)}.`,
      );
    const filled = names.flatMap((name, at) => (name && cells[at] ? [[name, cells[at]]] : []));
    return filled.length > 0 ? { place, value: Object.fromEntries(filled) } : { place, leftOutAs: "without a task" };
  });
  return [...ignored, ...rows];
}

export function beginsWithHeader(text: string, inputs: string[]): boolean {
  const [line = ""] = text.trimStart().split("\n", 1);
  // JSON and sentences have commas too.
  const [header] = /^[[{]|, /.test(line) ? [] : headersIn(line, inputs);
  return header !== undefined && header.cells.filter((cell) => nameOf(cell, inputs)).length > 1;
}

/** The first row that names a task's column, under each delimiter that gives one. The widest comes first. */
function headersIn(text: string, inputs: string[]): Header[] {
  const namesTask = (cell: string): boolean => [...inputs, ...TEXT_FIELDS].includes(nameOf(cell, inputs) ?? "");
  const top = text.split("\n", LINES_TO_HEADER).join("\n");
  return DELIMITERS.flatMap((delimiter) => {
    const rows = rowsOf(top, delimiter, { isLenient: true });
    const row = rows.find(({ cells }) => cells.some(namesTask));
    return row && !isData(row, rows, namesTask) ? { ...row, delimiter } : [];
  }).sort((one, other) => one.index - other.index || other.cells.length - one.cells.length);
}

/**
 * Whether a row that looks like a header is data, as "Bug" and "Task" are also kinds of issue. It is if an equally full
 * row stands above it, or if another row has the same word in that column.
 */
function isData({ index, cells }: Row, rows: Row[], namesTask: (cell: string) => boolean): boolean {
  const [column, filled] = [cells.findIndex(namesTask), cells.filter(Boolean).length];
  return rows.some((other) =>
    other.index < index
      ? other.cells.filter(Boolean).length >= Math.max(filled, 2)
      : other.cells[column] === cells[column] && other.cells.join() !== cells.join(),
  );
}

/** The input or the field that a column holds. Other columns are the list's own business. */
function nameOf(heading: string, inputs: string[]): string | undefined {
  const plain = (name: string): string => name.toLowerCase().replace(/[\s_-]+/g, "_");
  return [...inputs, ...FIELD_NAMES].find((name) => plain(name) === plain(heading));
}

/** Empty rows are left out. */
function rowsOf(text: string, delimiter: string, { isLenient = false } = {}): Row[] {
  const rows: Row[] = [];
  let index = 0;
  const keep = (record: string[], { lines }: Info): null => {
    const cells = record.map((cell) => cell.trim());
    if (cells.some(Boolean)) rows.push({ index, cells });
    index = lines;
    return null;
  };
  try {
    parse(text, { delimiter, ltrim: true, relax_quotes: true, relax_column_count: true, on_record: keep });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    if (!isLenient) throw new UnclearList(lineAt(index), `is not valid CSV. ${error.message}`);
  }
  return rows;
}
