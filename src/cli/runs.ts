// `stepgate runs`.
import { clip } from "../base/text.ts";
import { describeCost } from "../engine/amounts.ts";
import { commonFolderOf, findWorktree } from "../git/repository.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { INCOMPLETE, type RunRow, runList } from "../view/listing.ts";
import type { MorningRow, Need } from "../view/morning.ts";
import { duration, print, printJson, printTable } from "./terminal.ts";

interface Options {
  all?: boolean;
  incomplete?: boolean;
  limit: number;
  json?: boolean;
}

type Row = RunRow & Partial<MorningRow>;

const PROOFS: Partial<Record<NonNullable<MorningRow["proof"]>, string>> = {
  proved: "proved",
  provedEarlier: "proved earlier",
  provedOnceCommitted: "once committed",
  unchecked: "unchecked",
  unproved: "none",
};
const COMMANDS: Partial<Record<Need["to"], string>> = { mend: "land --agent", prove: "proof" };

/** A column is left out if no row has anything in it. */
const COLUMNS: Record<string, (row: Row) => string | undefined> = {
  RUN: ({ run_id }) => run_id,
  STATUS: ({ status, interrupted, declined, landed, landing }) =>
    (landing && "landing") ||
    (landed && "landed") ||
    (declined && "declined") ||
    (interrupted && "interrupted") ||
    status,
  STEPS: ({ progress }) => `${progress.done}/${progress.total}`,
  CHANGED: ({ updated_at }) => `${duration(Date.now() - Date.parse(updated_at))} ago`,
  WORKFLOW: ({ workflow }) => clip(workflow, 40),
  TITLE: ({ title = "" }) => clip(title, 60),
  PROOF: ({ proof }) => proof && PROOFS[proof],
  SHOWN: ({ tests_shown }) => (tests_shown ? String(tests_shown) : undefined),
  COST: ({ cost }) => describeCost({ usd: cost?.usd ?? undefined, tokens: cost?.tokens ?? undefined }),
  BRANCH: ({ branch }) => branch ?? undefined,
  NEEDS({ needs, declined, reason }) {
    if (!needs) return declined && `nothing: ${reason}`;
    return [COMMANDS[needs.to] ?? needs.to, needs.detail && clip(needs.detail, 120)].filter(Boolean).join(": ");
  },
};

export async function listRuns(runtime: Runtime, query: string | undefined, options: Options): Promise<void> {
  const { all, incomplete, limit, json } = options;
  const [{ store, settings }, landings] = [runtime, await runtime.landings()];
  const filter = { query, statuses: incomplete ? INCOMPLETE : undefined };
  const here = all || json ? undefined : commonFolderOf(findWorktree(settings.cwd) ?? settings.cwd);
  const everywhere = await store.list(filter, { limit });
  const ofHere = here === undefined ? undefined : await landings.runsIn(here, filter);
  const list = runList({ ...everywhere, runs: ofHere?.slice(0, limit) ?? everywhere.runs }, runtime.isAlive);
  const judged = new Map(
    (await landings.rowsOf(list.runs.map(({ run_id }) => run_id))).map((row) => [row.run_id, row]),
  );
  const runs = list.runs.map((row): Row => judged.get(row.run_id) ?? row);
  if (json) return printJson({ ...list, runs });

  const total = ofHere?.length ?? list.total;
  const columns = Object.entries(COLUMNS).filter(([, cell]) => runs.some(cell));
  if (runs.length === 0) print(total < list.total ? "No runs in this repository." : "No runs.");
  else printTable([columns.map(([name]) => name), ...runs.map((row) => columns.map(([, cell]) => cell(row) ?? ""))]);
  if (total > runs.length) print(`${total - runs.length} more. Raise --limit to see them.`);
  if (total < list.total) print(`${list.total - total} elsewhere. Give --all to see them.`);
  for (const { file, reason } of list.unreadable ?? []) print(`Unreadable: ${file}: ${reason}`);
}
