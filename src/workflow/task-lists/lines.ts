// A list whose name does not say its format: JSON, JSON Lines, a Markdown list, or a task on each line.
import { isJsonObject, type Json } from "../../base/json.ts";
import { parseData } from "../../base/parse-json.ts";
import { type Entry, itemEntry, lineAt, UnclearList } from "./entry.ts";
import { isListItem, markdownEntries } from "./markdown.ts";

const HEADING = /^(#{1,6}|\/\/)(\s|$)/;
/** A rule, or what a spreadsheet makes of an empty row. */
const NOTHING = /^(?:[\s,;]*|[-*_=][-*_=\s]*)$/;
const BEGINS_AS_JSON = /^(?:\{\s*(?:"|$)|\[\s*(?:["{]|$))/;
/** What `gh issue list` prints into a pipe without `--json`. */
const GH_ROW = /^(?<number>\d+)\t(?<state>OPEN|CLOSED)\t(?<title>[^\t]+)\t/;

/** With `takesList`, the input is itself a list, so a line that is one is a single task. */
export function untypedEntries(text: string, takesList: boolean): Entry[] {
  const lines = text.split("\n");
  const whole = text.trim().includes("\n") ? parseData(text) : undefined;
  if (Array.isArray(whole)) return itemsOf(whole, "");
  if (isJsonObject(whole)) return [{ place: lineAt(0), value: whole }];

  const item = lines.findIndex((line) => isListItem(line) && !NOTHING.test(line.trim()));
  if (item < 0) return lines.flatMap((_, at) => lineEntries(lines, at, takesList));
  // Markdown would drop such a line, or join it to the item above.
  const plain = lines.findIndex(
    (line, at) => /^\S/.test(line) && !isListItem(line) && !isDecoration(lines, at) && !/:\s*$/.test(line),
  );
  if (plain < 0) return markdownEntries(text);
  const advice = "Make every task an item, or none. In a file that is named .md, only the items are tasks.";
  throw new UnclearList(lineAt(item), `is an item of a list, and line ${plain + 1} is not. ${advice}`);
}

function lineEntries(lines: string[], at: number, takesList: boolean): Entry[] {
  const [line, place] = [lines[at]?.trim() ?? "", lineAt(at)];
  if (isDecoration(lines, at)) return NOTHING.test(line) ? [] : [{ place, leftOutAs: "a heading or a comment" }];
  const value = GH_ROW.exec(line)?.groups ?? parseData(line);
  if (isJsonObject(value)) return [{ place, value }];
  if (Array.isArray(value)) return takesList ? [{ place, value }] : itemsOf(value, ` on line ${at + 1}`);
  if (BEGINS_AS_JSON.test(line)) throw new UnclearList(place, "begins as JSON, but is not valid JSON.");
  if (line.startsWith("```"))
    throw new UnclearList(place, "begins a block of code. A task of several lines needs a Markdown list, or JSON.");
  return itemEntry(place, line.replace(/^•\s*/, ""));
}

function isDecoration(lines: string[], at: number): boolean {
  const [line = "", below = ""] = [lines[at]?.trim(), lines[at + 1]?.trim()];
  // A shorter row of dashes is a rule under a task.
  const isUnderlined = /^={3,}$/.test(below) || (/^-{3,}$/.test(below) && below.length === line.length);
  return NOTHING.test(line) || HEADING.test(line) || isUnderlined;
}

function itemsOf(list: Json[], where: string): Entry[] {
  return list.map((value, at) => ({ place: `Item ${at + 1}${where}`, value }));
}
