// Reads what a campaign left behind, by the stored formats alone.
import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";

/** Each run's events. Of the whole lines that follow the same record, the first counts. */
export function historiesInFolder(folder) {
  const files = readdirSync(folder).filter((name) => name.endsWith(".jsonl"));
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

export async function historiesInDatabase(query) {
  const histories = new Map();
  const { rows } = await query("select run_id, events from stepgate.records order by run_id, revision");
  for (const { run_id, events } of rows)
    histories.set(run_id, (histories.get(run_id) ?? []).concat(JSON.parse(events)));
  return histories;
}

/** What the checks and blocks wrote of themselves, in the order in which it happened. */
export function commandsIn(file) {
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
  return lines
    .map((line) => line.split(" "))
    .map(([kind, tag, step, token, code, item]) => ({ kind, tag, step, token, code, item }));
}

/** The processes that run in a campaign's own scratch folder, which only its servers' commands do. */
export function processesIn(folder) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const isInside = `${readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${folder}/`);
      return isInside ? { pid: Number(pid), command: readFileSync(`/proc/${pid}/cmdline`, "utf8") } : [];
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
