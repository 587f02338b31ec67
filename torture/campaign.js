// Several servers drive runs on one store while they are killed, paused and starved of disk. Linux only.
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { check } from "./checker.js";
import { Clients } from "./clients.js";
import { commandsIn, endLeftovers, historiesOf } from "./evidence.js";
import { Fleet } from "./fleet.js";
import { projectFor } from "./project.js";
import { randomFrom } from "./random.js";

const SERVERS = 3;
const AGENTS = 6;
/** These only stop a campaign that is stuck, which the checker then reports. */
const LONGEST_LULL_MS = 2000;
const WIND_DOWN_MS = 180_000;
/** Long enough for a server's next round, in which it ends what the last victim left running. */
const LAST_ROUND_MS = 1500;

/** `postgres` is a server from test/support; without it the runs are files. The evidence of a fault goes to `keepIn`. */
export async function campaign({ seed, kills, postgres, env, keepIn }) {
  const database = await postgres?.createDatabase();
  const project = projectFor(database, env);
  const fleet = new Fleet(project);
  const clients = new Clients(fleet, project, randomFrom(`clients ${seed}`));
  const giveUp = new AbortController();
  let counts;
  try {
    await Promise.all(Array.from({ length: SERVERS }, () => fleet.add()));
    const driving = Promise.all(Array.from({ length: AGENTS }, () => clients.drive(giveUp.signal)));
    counts = await hurt({ fleet, clients, project, postgres, kills, random: randomFrom(`faults ${seed}`) });
    clients.windingDown = true;
    await Promise.race([driving, sleep(WIND_DOWN_MS, undefined, { ref: false })]);
    await sleep(LAST_ROUND_MS);
  } finally {
    giveUp.abort();
    await fleet.close();
  }

  const leftovers = await endLeftovers(project.cwd);
  const histories = await historiesOf(project, postgres, database);
  const { log } = clients;
  const [commands, agents] = [project.env.COMMANDS_LOG, project.env.AGENTS_LOG].map(commandsIn);
  const evidence = { histories, log, commands, agents, crashes: fleet.crashes, leftovers };
  const faults = check(evidence);
  if (faults.length > 0 && keepIn) writeFileSync(keepIn, JSON.stringify({ ...evidence, histories: [...histories] }));
  return { faults, counts: { ...counts, ...coverageOf(evidence) } };
}

/** Faults are paced by the calls that get through, so a slow machine sees the same mix as a fast one. */
async function hurt({ fleet, clients, project, postgres, kills, random }) {
  const counts = { kills: 0, terminations: 0, pauses: 0, starvations: 0, database_crashes: 0 };
  const underWay = [];
  while (counts.kills < kills && fleet.crashes.length === 0) {
    const [due, deadline] = [clients.calls + 1 + random.below(16), Date.now() + LONGEST_LULL_MS];
    do await sleep(random.below(12));
    while (clients.calls < due && Date.now() < deadline);
    const server = random.pick(fleet.unhurt);
    if (!server) continue;
    const ms = 20 + random.below(300);
    const faults = [
      [60, "kills", () => fleet.kill(server)],
      [64, "terminations", () => fleet.kill(server, "SIGTERM")],
      [80, "pauses", () => fleet.pause(server, ms)],
      [99, "starvations", () => fleet.starve(server, ms, tearingPoint(clients, project, random))],
    ];
    const roll = random.below(postgres ? 100 : 99);
    const [, kind, inflict] = faults.find(([below]) => roll < below) ?? [0, "database_crashes"];
    counts[kind] += 1;
    if (inflict) underWay.push(inflict());
    else await postgres.halt().then(postgres.start);
  }
  await Promise.all(underWay);
  return counts;
}

/** A little past the end of a history that is being written, so that its next record is cut short. */
function tearingPoint(clients, { runsDir }, random) {
  const history = join(runsDir, `${random.pick([...clients.runs.values()])?.id}.jsonl`);
  return (statSync(history, { throwIfNoEntry: false })?.size ?? 0) + random.below(400);
}

function coverageOf({ histories, log, commands, agents }) {
  const count = (list, matches) => list.filter(matches).length;
  const events = [...histories.values()].flat();
  return {
    runs: histories.size,
    acknowledged: count(log, ({ answer }) => answer === "acknowledged"),
    refused: count(log, ({ answer }) => answer === "refused"),
    unanswered: count(log, ({ answer }) => answer === "unknown"),
    storage_errors: count(log, ({ code }) => code === "storage_error"),
    checks: count(commands, ({ kind }) => kind === "check"),
    blocks: count(commands, ({ kind }) => kind === "start"),
    agents: count(agents, ({ kind }) => kind === "start"),
    claims_released: count(events, ({ type }) => type === "claimReleased"),
    loops: count(events, ({ type }) => type === "stepsInserted"),
    loops_dropped: count(events, ({ type }) => type === "stepsRemoved"),
    route_laps: count(events, ({ laps }) => laps?.some((lap) => lap.startsWith("route"))),
    failure_laps: count(events, ({ laps }) => laps?.some((lap) => lap.startsWith("on_failure"))),
    laps_refused: count(events, ({ type, reason }) => type === "runEnded" && /which is the limit/.test(reason)),
  };
}
