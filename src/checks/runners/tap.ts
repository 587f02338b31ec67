// Results from TAP in a command's output.
import { resolve } from "node:path";
import { inspect, stripVTControlCharacters } from "node:util";
import type { Parser, Result } from "tap-parser";
import { isFileWithin } from "./files.ts";
import { CUT_SHORT, failureOf, type RawResult, type ReadingRequest } from "./runner.ts";

const VERSION = /^TAP version \d+$/;
const PLAN = /^1\.\.\d+\s*(#.*)?$/;
const POINT = /^(not )?ok( \d+\b|$| -| #)/;
/** What `prove -v` prints before each file. */
const HEADING = /^(\S+) \.{2,} ?$/;

interface Document {
  file?: string;
  lines: string[];
  hasPlan?: boolean;
}

export async function readTap(output: string, { top, folder }: ReadingRequest): Promise<RawResult[]> {
  const fileOf = (name = ""): string | undefined => {
    const file = resolve(top, folder, name);
    return isFileWithin(top, file) ? file : undefined;
  };
  const documents = documentsIn(output, fileOf).filter(isTap);
  if (documents.length === 0) return [];
  const { Parser } = await import("tap-parser");
  const results: RawResult[] = [];

  /** With `hasGroups`, a comment names the points after it. Otherwise it explains the point before it. */
  function listen(parser: Parser, file: string | undefined, names: string[], hasGroups: boolean): void {
    let group: string[] = [];
    let last: RawResult | undefined;
    let childFailures = 0;
    parser.on("child", (child: Parser) => {
      const own = file ? undefined : fileOf(child.name);
      listen(child, own ?? file, own ? names : [...names, child.name], false);
      child.on("complete", ({ fail }) => {
        childFailures = fail;
      });
    });
    parser.on("comment", (comment: string) => {
      const text = comment.replace(/^#\s*/, "").trimEnd();
      if (hasGroups) group = [text];
      else if (last?.status === "failed") last.message += `\n${text}`;
    });
    parser.on("assert", (point: Result) => {
      const status = point.skip || point.todo ? "skipped" : point.ok ? "passed" : "failed";
      const own = file || names.length > 0 ? undefined : fileOf(point.name);
      const name = [...names, ...group, point.name || "(no name)"].join(" > ");
      // The point that closes a file matters only if it fails by itself.
      last = own ? failureOf(own, messageOf(point)) : { file: file ?? "", name, status, message: messageOf(point) };
      if (!own || (status === "failed" && childFailures === 0)) results.push(last);
      childFailures = 0;
    });
  }

  for (const { file, lines } of documents) {
    const parser = new Parser();
    const start = lines.findIndex((line) => POINT.test(line));
    const hasGroups = VERSION.test(lines[0] ?? "") && lines.slice(0, start).some((line) => /^# (?!Subtest)/.test(line));
    listen(parser, file, [], hasGroups);
    for (const line of lines) parser.write(`${line}\n`);
    parser.end();
    const { planStart, planEnd, count, bailedOut } = parser;
    if (bailedOut || planStart < 0 || count < planEnd) {
      results.push(failureOf(file ?? resolve(top, folder), typeof bailedOut === "string" ? bailedOut : CUT_SHORT));
    }
  }
  return results;
}

/** A chain of commands prints one document after another, among lines of its own. */
function documentsIn(output: string, fileOf: (name: string) => string | undefined): Document[] {
  let open: Document = { lines: [] };
  const documents = [open];
  for (const line of stripVTControlCharacters(output).split(/\r?\n/)) {
    const heading = HEADING.exec(line)?.[1];
    const file = heading && fileOf(heading);
    const isNext = (VERSION.test(line) && open.lines.length > 0) || (PLAN.test(line) && open.hasPlan);
    if (file || isNext) {
      open = { file, lines: [] };
      documents.push(open);
    }
    // `go test` begins lines with "ok", and prove ends each file with that word alone.
    if (file || (/^(not )?ok\b/.test(line) && (!POINT.test(line) || (open.file && line === "ok")))) continue;
    open.hasPlan ||= PLAN.test(line);
    open.lines.push(line);
  }
  return documents;
}

function isTap({ lines, hasPlan }: Document): boolean {
  return VERSION.test(lines[0] ?? "") || (hasPlan === true && lines.some((line) => POINT.test(line)));
}

function messageOf({ diag }: Result): string {
  const { message, error, expected, actual, diff, stack } = Object(diag);
  const compared = expected !== undefined && `expected: ${inspect(expected)}\nactual: ${inspect(actual)}`;
  return [message, error, compared, diff, stack].filter((part) => typeof part === "string").join("\n");
}
