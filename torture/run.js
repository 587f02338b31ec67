// The fault campaign.
import { tmpdir } from "node:os";
import { join } from "node:path";
import { InvalidArgumentError, program } from "commander";
import { PROCESS_FAMILIES } from "../test/engine/process-plans.js";
import { blockPlansOf, JUMP_LIMITS, plansOf, RETRIES_AND_GATES, SERVER_STEPS, walk } from "../test/engine/walk.js";
import { needsPostgres, startPostgres } from "../test/support/postgres.js";
import { campaign } from "./campaign.js";
import { checkCampaign } from "./check-campaign.js";
import { landingCampaign } from "./landing-campaign.js";
import { unattendedCampaign } from "./unattended-campaign.js";

/** A campaign's checker holds everything in memory, so a long one is run in pieces. */
const KILLS_A_PIECE = 100;
/** A kill in a clean check or a landing takes far longer to come by than the others. */
const SHORT_CHECK_KILLS = 4;
const PLANS_A_LINE = 250;
const SHOWN_FAULTS = 20;

const PARTS = {
  walk: walkAll,
  files: (name) => runCampaigns(name, campaign),
  postgres: (name) => onPostgres(name, campaign),
  "unattended-files": (name) => runCampaigns(name, unattendedCampaign),
  "unattended-postgres": (name) => onPostgres(name, unattendedCampaign),
  "checks-files": (name) => runCampaigns(name, inAndOutOfSandbox),
  "checks-postgres": (name) => onPostgres(name, inAndOutOfSandbox),
  "landing-files": (name) => runCampaigns(name, landings),
  "landing-postgres": (name) => onPostgres(name, landings),
};

const flags = program
  .name("npm run torture --")
  .description("Kills, pauses and starves real processes, and checks what they leave.")
  .option("--seed <seed>", "what every random choice follows from", "1")
  .option("--kills <count>", "for each part; 1000 by default", wholeNumber)
  .option("--only <parts>", `any of ${Object.keys(PARTS).join(", ")}, with commas between`, partsIn)
  .option("--short", "a few kills for each part, and no walk")
  .showHelpAfterError()
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts();
const { seed, short, kills: askedKills } = flags;
const kills = askedKills ?? (short ? 20 : 1000);
const parts = flags.only ?? Object.keys(PARTS).filter((part) => !short || part !== "walk");
for (const part of parts) await PARTS[part](part);

function wholeNumber(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number, from 1.");
  return Number(text);
}

function partsIn(text) {
  const names = text.split(",");
  const unknown = names.find((name) => !Object.hasOwn(PARTS, name));
  if (unknown !== undefined) throw new InvalidArgumentError(`There is no part "${unknown}".`);
  return names;
}

function walkAll() {
  const families = [
    ...PROCESS_FAMILIES.map(({ name, plans, oneLapEach }) => [name, plans, { oneLapEach }]),
    ...["any", "back", "none"].map((jumps) => [`next, max_visits and jumps: ${jumps}`, plansOf(3, JUMP_LIMITS, jumps)]),
    ...[1, 2, 3].map((size) => ["server steps", plansOf(size, SERVER_STEPS)]),
    ...[1, 2, 3].map((size) => ["blocks", blockPlansOf(size)]),
    ...[1, 2, 3, 4].map((size) => ["retries and gates", plansOf(size, RETRIES_AND_GATES)]),
  ];
  for (const [name, family, options] of families) {
    const plans = [...family];
    const total = {};
    for (const plan of plans) {
      add(total, { plans: 1, ...walk(plan, options) });
      if (total.plans % PLANS_A_LINE === 0 || total.plans === plans.length) {
        print(`walk of ${plans.length} plans with ${plan.steps.length} step(s), ${name}`, total);
      }
    }
  }
}

/** Half of the kills go to each. A short run has time for only one on each store. */
async function inAndOutOfSandbox(options) {
  if (short && !askedKills)
    return checkCampaign({ ...options, kills: SHORT_CHECK_KILLS, isSandboxed: Boolean(options.postgres) });
  const total = { counts: {}, faults: [] };
  for (const isSandboxed of [false, true]) {
    const kills = (isSandboxed ? Math.floor : Math.ceil)(options.kills / 2);
    const { counts, faults } = await checkCampaign({
      ...options,
      seed: `${options.seed} ${isSandboxed}`,
      kills,
      isSandboxed,
    });
    add(total.counts, counts);
    total.faults.push(...faults);
  }
  return total;
}

function landings(options) {
  return landingCampaign(short && !askedKills ? { ...options, kills: SHORT_CHECK_KILLS } : options);
}

async function onPostgres(part, run) {
  if (needsPostgres.skip) return console.log(`${part}: skipped, because ${needsPostgres.skip}`);
  const postgres = await startPostgres();
  await runCampaigns(part, run, postgres).finally(postgres.stop);
}

async function runCampaigns(part, run, postgres) {
  const total = {};
  for (let piece = 0; piece * KILLS_A_PIECE < kills; piece++) {
    const keepIn = join(tmpdir(), `stepgate-torture-${part}-${seed}-${piece}.json`);
    const share = Math.min(KILLS_A_PIECE, kills - piece * KILLS_A_PIECE);
    const { counts, faults } = await run({ seed: `${seed}.${piece}`, kills: share, postgres, keepIn });
    add(total, { ...counts, faults: faults.length });
    print(`${part}, seed ${seed}, so far`, total);
    if (faults.length === 0) continue;
    for (const { rule, message } of faults.slice(0, SHOWN_FAULTS)) console.log(`  FAULT ${rule}: ${message}`);
    console.log(`  The evidence is in ${keepIn}`);
    process.exitCode = 1;
  }
}

function add(total, counts) {
  for (const [name, count] of Object.entries(counts)) total[name] = (total[name] ?? 0) + count;
}

function print(title, counts) {
  const parts = Object.entries(counts).map(([name, count]) => `${count} ${name.replaceAll("_", " ")}`);
  console.log(`${title}: ${parts.join(", ")}`);
}
