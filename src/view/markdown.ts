// Whatever a user or an agent wrote stays text in a Markdown document. Colour codes are left out of it.
import { stripVTControlCharacters } from "node:util";
import { type Json, mapStrings } from "../base/json.ts";
import { printable } from "../support/printable.ts";

export function plain(text: string): string {
  return printable(stripVTControlCharacters(text).replace(/\s+/g, " ")).replace(/[\\`*_[\]<>|&~#$]/g, "\\$&");
}

/** The fence is longer than any run of backticks inside it, so nothing can close it early. */
export function fenced(value: Json): string {
  const [language, text] =
    typeof value === "string"
      ? ["text", stripVTControlCharacters(value).replace(/\r\n?/g, "\n").trimEnd()]
      : ["json", JSON.stringify(mapStrings(value, stripVTControlCharacters), null, 2)];
  const fence = `\`${(text.match(/`+/g) ?? []).reduce((longest, run) => (run.length > longest.length ? run : longest), "``")}`;
  return `${fence}${language}\n${printable(text)}\n${fence}`;
}
