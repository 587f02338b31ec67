// On Linux a file's name may be any bytes. In one that is not UTF-8, each byte past ASCII is held as a lone surrogate,
// so that the name can be matched, stored as JSON, and turned back into the same bytes.
import { isUtf8 } from "node:buffer";
import { join } from "node:path";

const ESCAPE = 0xdc00;
const ESCAPED = /\p{Surrogate}/u;

export function nameOf(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return String.fromCharCode(...Array.from(bytes, (byte) => (byte < 0x80 ? byte : ESCAPE + byte)));
}

export function bytesOf(name: string): Buffer {
  if (!ESCAPED.test(name)) return Buffer.from(name);
  return Buffer.concat(
    Array.from(name, (unit) => (ESCAPED.test(unit) ? Buffer.of(unit.charCodeAt(0) - ESCAPE) : Buffer.from(unit))),
  );
}

/** For the functions of node:fs. */
export function onDisk(folder: string, name: string): Buffer {
  return bytesOf(join(folder, name));
}

/** What Git prints with `-z`. */
export function splitFields(output: Buffer): string[] {
  const fields = isUtf8(output)
    ? output.toString().split("\0")
    : output
        .toString("latin1")
        .split("\0")
        .map((field) => nameOf(Buffer.from(field, "latin1")));
  return fields.slice(0, -1);
}

/** What Git reads with `-z`. */
export function joinFields(fields: string[]): Buffer {
  return bytesOf(fields.map((field) => `${field}\0`).join(""));
}

/** The folders above a path, outermost first, beginning with "" for the top. Each of the others ends in a slash. */
export function foldersAbove(path: string): string[] {
  return ["", ...Array.from(path.matchAll(/\/(?!$)/g), ({ index }) => path.slice(0, index + 1))];
}
