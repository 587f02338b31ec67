// Makes a result the same wherever the checkout is, and its message short enough to show.
import { isAbsolute, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { clip, head } from "../../base/text.ts";
import type { TestResult } from "../../proof/results.ts";
import { isInside, relativeWithSlashes } from "../../support/paths.ts";
import type { RawResult, ReadingRequest } from "./runner.ts";

const MESSAGE_CHARACTERS = 1500;
const READ_CHARACTERS = 20_000;
const FOREIGN_FRAME = /^\s+at .*(?:\bnode:|node_modules|<anonymous>\)|\(index \d+\)|<scratch>)/;
/** Python prints an object with its address, which differs from run to run. */
const ADDRESS = / at 0x[0-9a-f]+>/gi;

export function tidier({ top, scratch }: ReadingRequest): (result: RawResult) => TestResult {
  const spellingsOf = (folder: string): string[] => [pathToFileURL(folder).href, folder, folder.replaceAll(sep, "/")];
  const replacements = [
    ...spellingsOf(scratch).map((spelling) => [spelling, "<scratch>"] as const),
    ...spellingsOf(top).flatMap((spelling) => [
      [`${spelling}/`, ""] as const,
      [spelling + sep, ""] as const,
      [spelling, "."] as const,
    ]),
  ];
  const plain = (text: string): string =>
    replacements.reduce((rest, [from, to]) => rest.replaceAll(from, to), stripVTControlCharacters(text));
  const shorten = (message: string): string => {
    const lines = plain(head(message, READ_CHARACTERS)).split(/\r?\n/);
    const kept = lines.filter((line) => !FOREIGN_FRAME.test(line));
    return clip(kept.join("\n").replace(ADDRESS, ">").trim(), MESSAGE_CHARACTERS);
  };
  return ({ file, name, status, message, isInline }) => ({
    file: isAbsolute(file) && isInside(top, file) ? relativeWithSlashes(top, file) : "",
    name: plain(name),
    status,
    ...(status === "failed" && message && { message: shorten(message) }),
    ...(isInline && { isInline }),
  });
}
