// Reads what a campaign left behind, by the stored formats alone.
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";

export function historiesOf({ runsDir }, postgres, database) {
  return database ? historiesInDatabase((sql) => postgres.query(sql, database.name)) : historiesInFolder(runsDir);
}

/** Each run's events. Of the whole lines that follow the same record, the first counts. */
export function historiesInFolder(folder) {
  const files = (existsSync(folder) ? readdirSync(folder) : []).filter((name) => name.endsWith(".jsonl"));
  const histories = new Map();
  for (const name of files.filter((file) => existsSync(join(folder, file.slice(0, -1))))) {
    const events = [];
    let head;
    for (const line of readFileSync(join(folder, name), "utf8").split("\n").slice(0, -1)) {
      const record = parseUnlessTorn(line);
      if (!record || record.follows !== head) continue;
      events.push(...record.events);
      head = record.id;
    }
    histories.set(name.replace(".jsonl", ""), events);
  }
  return histories;
}

async function historiesInDatabase(query) {
  const histories = new Map();
  if (!(await query("select to_regclass('stepgate.records') as name")).rows[0].name) return histories;
  const { rows } = await query("select run_id, events from stepgate.records order by run_id, revision");
  for (const { run_id, events } of rows)
    histories.set(run_id, (histories.get(run_id) ?? []).concat(JSON.parse(events)));
  return histories;
}

/** What the checks, blocks or agents wrote of themselves, in the order in which it happened. An agent's tag is its run. */
export function commandsIn(file) {
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
  return lines
    .map((line) => line.split(" "))
    .map(([kind, tag, step, token, code, item]) => ({ kind, tag, step, token, code, item }));
}

/** The tickets in the queue for clean checks, and the claims to a turn. */
export function turnsOf(project) {
  return recordsOf(project, "turns").map(({ name }) => ({
    name,
    pid: Number(name.split("_")[2]),
    isHeld: !name.endsWith(".ticket"),
  }));
}

/** Adds to a map, by name, what clean checks have kept since the last look. One that is damaged has no `run`. */
export function collectEvidence(project, kept) {
  for (const { name, path } of recordsOf(project, "evidence")) {
    if (kept.has(name) || name.startsWith("draft.")) continue;
    try {
      kept.set(name, JSON.parse(gunzipSync(readFileSync(path))));
    } catch ({ code }) {
      if (code !== "ENOENT") kept.set(name, {});
    }
  }
}

function recordsOf({ home }, kind) {
  const namesIn = (folder) => (existsSync(folder) ? readdirSync(folder) : []);
  const top = join(home, ".workflows", "checks");
  return namesIn(top).flatMap((id) =>
    namesIn(join(top, id, kind)).map((name) => ({ name, path: join(top, id, kind, name) })),
  );
}

/** Ends and lists the processes that run in a campaign's own scratch folders, which only its servers' commands do. */
export async function endLeftovers(...folders) {
  const isInside = ({ cwd }) => folders.some((folder) => `${cwd}/`.startsWith(`${folder}/`));
  // A process that was killed a moment ago may not have gone yet.
  for (let looks = 0; looks < 20 && processes().some(isInside); looks++) await sleep(100);
  const leftovers = processes().filter(isInside);
  for (const { pid } of leftovers) process.kill(pid, "SIGKILL");
  return leftovers;
}

/** Parents come before their children. */
export function descendantsOf(pid, all = processes()) {
  return all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...descendantsOf(child.pid, all)]);
}

function processes() {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const [stat, command] = ["stat", "cmdline"].map((name) => readFileSync(`/proc/${pid}/${name}`, "utf8"));
      const parent = Number(stat.slice(stat.lastIndexOf(")")).split(" ")[2]);
      return /^\d+$/.test(pid) ? { pid: Number(pid), parent, command, cwd: readlinkSync(`/proc/${pid}/cwd`) } : [];
    } catch {
      return []; // It has ended, or is no process.
    }
  });
}

function parseUnlessTorn(line) {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
