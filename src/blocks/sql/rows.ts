import type { Json, JsonObject } from "../../base/json.ts";

const MOST_ROWS = 100_000;
const MOST_BYTES = 10 * 1024 * 1024;
/** A double keeps every decimal of this many significant digits. */
const EXACT_DIGITS = 15;

/** Collects rows as plain JSON, and throws as soon as there are too many. */
export class Rows {
  readonly list: JsonObject[] = [];
  #bytes = 0;

  add(columns: string[], values: unknown[]): void {
    if (values.some((value) => (typeof value === "string" || Buffer.isBuffer(value)) && value.length > MOST_BYTES)) {
      throw tooLarge();
    }
    const row = Object.fromEntries(columns.map((name, index) => [name, plain(values[index])]));
    this.#bytes += Buffer.byteLength(JSON.stringify(row));
    if (this.list.push(row) > MOST_ROWS || this.#bytes > MOST_BYTES) throw tooLarge();
  }
}

/** A key for each column. If several share a name, the last keeps it and the others become `id_1`, `id_2`... */
export function columnNames(fields: { name: string }[]): string[] {
  const names = fields.map(({ name }) => name);
  const taken = new Set(names);
  return names.map((name, at) => {
    if (names.lastIndexOf(name) === at) return name;
    let number = 1;
    while (taken.has(`${name}_${number}`)) number++;
    taken.add(`${name}_${number}`);
    return `${name}_${number}`;
  });
}

/** A driver hands over whole rows only, so a huge row is caught on the socket. Returns a function to stop watching. */
export function watchVolume(socket: NodeJS.EventEmitter, onExcess: (error: Error) => void): () => void {
  let received = 0;
  const count = (chunk: Buffer): void => {
    received += chunk.length;
    if (received > 4 * MOST_BYTES) onExcess(tooLarge());
  };
  socket.on("data", count);
  return () => socket.off("data", count);
}

/** A number where that loses nothing, and otherwise the digits as text. */
export function exactNumber(digits: string): number | string {
  const number = Number(digits);
  if (!Number.isFinite(number)) return digits;
  const [whole = "", fraction = ""] = digits.split(".");
  if (/^0*$/.test(fraction)) return Number.isSafeInteger(number) ? number : digits;
  return `${whole}${fraction}`.replace(/^[-0]+|0+$/g, "").length <= EXACT_DIGITS ? number : digits;
}

/** `2030-01-02 03:04:05+00` as ISO 8601. It never becomes a `Date`, which would drop microseconds and assume a zone. */
export function isoTime(text: string): string {
  return text.replace(/^(\d{4}-\d\d-\d\d) /, "$1T").replace(/(:\d\d(\.\d+)?[+-]\d\d)$/, "$1:00");
}

function plain(value: unknown): Json {
  if (typeof value === "bigint") return exactNumber(String(value));
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (Buffer.isBuffer(value)) return value.toString("base64");
  return Array.isArray(value) ? value.map(plain) : (value as Json);
}

function tooLarge(): Error {
  return new Error("The result is past the limit of 100,000 rows or 10 MiB. Select fewer rows or columns.");
}
