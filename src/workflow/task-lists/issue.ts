// An issue, as `gh issue list --json` prints it or a tracker exports it. All its text is a stranger's, and stays text.
import { asText, type JsonObject } from "../../base/json.ts";
import { quote } from "../../base/text.ts";
import type { Issue } from "../../engine/run.ts";
import { UnclearList } from "./entry.ts";

/** The first name that a record has is taken. GitHub's own API has a `url` too, which is not for people. */
const FIELDS = {
  title: ["title", "summary", "subject", "task"],
  body: ["body", "description"],
  number: ["number", "issue_number"],
  url: ["html_url", "web_url", "url"],
  state: ["state", "status"],
};

export const FIELD_NAMES = Object.values(FIELDS).flat();
export const TEXT_FIELDS = [...FIELDS.title, ...FIELDS.body];

export function fieldOf(record: JsonObject, field: keyof typeof FIELDS): string | undefined {
  return FIELDS[field].map((name) => asText(record[name] ?? "").trim()).find(Boolean);
}

export function isClosed(record: JsonObject): boolean {
  return meansClosed(fieldOf(record, "state") ?? "");
}

/** Of a state, or of the heading above some items. */
export function meansClosed(words: string): boolean {
  return /^(closed|done|fixed|resolved|completed|cancell?ed|duplicate|won['’]?t ?(do|fix))$/i.test(words);
}

/** `given` is what the record has for the input itself, such as a column "bug" beside "description". */
export function textOfIssue(record: JsonObject, given?: string): string {
  const parts = new Set([fieldOf(record, "title"), given, fieldOf(record, "body")]);
  return [...parts].filter(Boolean).join("\n\n").replace(/\r\n?/g, "\n");
}

/** Both end up in links and in a pull request's text, so neither may be anything else. */
export function issueIn(record: JsonObject, place: string): Issue | undefined {
  const address = fieldOf(record, "url");
  const url = address !== undefined && URL.canParse(address) ? new URL(address) : undefined;
  if (address !== undefined && !/^https?:$/.test(url?.protocol ?? ""))
    throw new UnclearList(place, `has the url ${quote(address)}, which is no web address.`);
  const written = fieldOf(record, "number") ?? /\/issues\/(\d+)$/.exec(url?.pathname ?? "")?.[1];
  const digits = written && /^#?0*([1-9]\d{0,14})(?:\.0+)?$/.exec(written)?.[1];
  if (written && !digits) throw new UnclearList(place, `has the number ${quote(written)}, which is no issue's number.`);
  return digits || url ? { ...(digits && { number: Number(digits) }), ...(url && { url: url.href }) } : undefined;
}
