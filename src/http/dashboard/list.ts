// The routes that read many runs.

import type { RunStatus } from "../../engine/run.ts";
import { folderOf } from "../../engine/summary.ts";
import { CURSOR_PATTERN } from "../../store/run-store.ts";
import { runCard } from "../../view/detail.ts";
import { INCOMPLETE, runList } from "../../view/listing.ts";
import { EVERY, searchRuns } from "../../view/search.ts";
import { fields, type Route, readQuery, TEXT } from "./route.ts";

const FLAG = { type: "boolean" };
const STATUS = "(queued|running|waiting|completed|failed|cancelled)";

const LIST = fields({
  only_incomplete: FLAG,
  query: TEXT,
  limit: { type: "integer", minimum: 1, maximum: 200, default: 20 },
  cursor: { type: "string", pattern: CURSOR_PATTERN },
  status: { type: "string", pattern: `^${STATUS}(,${STATUS})*$` },
  needs_person: FLAG,
  interrupted: FLAG,
  workflow: TEXT,
  cwd: TEXT,
  folder: TEXT,
});
type ListQuery = { limit: number } & Partial<
  Record<"only_incomplete" | "needs_person" | "interrupted", boolean> &
    Record<"query" | "cursor" | "status" | "workflow" | "cwd" | "folder", string>
>;

export const listRuns: Route = async ({ runtime, query }) => {
  const { only_incomplete, status, needs_person, limit, cursor, ...rest } = readQuery<ListQuery>(LIST, query);
  const named = status?.split(",") as RunStatus[] | undefined;
  const statuses = only_incomplete ? INCOMPLETE.filter((each) => named?.includes(each) ?? true) : named;
  const listing = await searchRuns(runtime, { ...rest, statuses, needsPerson: needs_person }, { limit, cursor });
  const runs = await (await runtime.landings()).withoutUndone(listing.runs);
  return {
    ...runList(listing, runtime.isAlive),
    runs: runs.map((summary) => runCard(summary, runtime.isAlive)),
  };
};

export const readChoices: Route = async ({ runtime }) => {
  const { runs } = await runtime.store.list({}, EVERY);
  return { workflows: [...new Set(runs.map(({ workflow }) => workflow))], folders: [...new Set(runs.map(folderOf))] };
};
