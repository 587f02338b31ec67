// Batches are landed by commands that race and are killed, while a person commits to main. Linux only.
import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fixOf, HEADER, library, testOf, write } from "../test/landing/support.js";
import { Carrier, KILLS } from "./carriers.js";
import { descendantsOf, endLeftovers } from "./evidence.js";
import { checkLandings } from "./landing-rules.js";
import { randomFrom } from "./random.js";

const { helper_kills: _, ...WAYS } = KILLS;
/** What a process of the victim's is doing when the kill comes. The move is the one that can do harm. */
const MOMENTS = { rebase: /merge-tree|commit-tree/, tests: /--test/, move: /--ff-only|smudge/, anywhere: /^/ };
const AIMS = ["rebase", "tests", "move", "move", "move", "anywhere"];
/** A batch is given up as a target once this many commands have failed to land it. */
const MOST_KILLS_A_BATCH = 12;

/** `one` and `two` are each right, and together break a test. `clash` conflicts with `three`. */
const PLAYS = {
  one: fixOf("one", { claim: "lib.one === 1 && lib.two === 0" }),
  two: fixOf("two"),
  three: fixOf("three"),
  clash: fixOf("three", { claim: "lib.three === 2", value: 2, file: "clash" }),
  four: { ...fixOf("four"), fix: `git add -A; git commit -qm 'Test four'; ${fixOf("four").fix}` },
};

/** As `campaign`. */
export async function landingCampaign({ seed, kills, postgres, keepIn }) {
  const random = randomFrom(`landing ${seed}`);
  const moments = Object.keys(MOMENTS).map((at) => `in_${at}`);
  const names = ["kills", ...Object.keys(WAYS), ...moments, "batches", "landed", "checked_anew"];
  const counts = Object.fromEntries(names.map((name) => [name, 0]));
  const faults = [];
  while (counts.kills < kills) {
    const evidence = await landBatch(random, counts, kills, await postgres?.createDatabase());
    const found = checkLandings(evidence);
    if (found.length > 0 && keepIn) writeFileSync(keepIn, JSON.stringify(evidence));
    faults.push(...found);
    counts.batches += 1;
    counts.landed += evidence.results.filter(({ landed }) => landed).length;
    counts.checked_anew += evidence.tips.filter(({ isCheckedAnew }) => isCheckedAnew).length;
  }
  return { faults, counts };
}

async function landBatch(random, counts, kills, database) {
  const env = database && { WORKFLOWS_DATABASE_URL: database.url };
  const project = library({ plays: PLAYS, env });
  const { shell } = project;
  const runs = await project.fix(Object.keys(PLAYS));
  const ids = Object.values(runs).map(({ run_id }) => run_id);
  // The filter makes a fast-forward last long enough to be hit.
  shell(`git config filter.slow.smudge 'sleep 0.05; cat # smudge'; echo '*.js filter=slow' > .git/info/attributes`);
  shell("echo Mine >> notes.txt; echo Mine > untracked.txt");
  const [own, errors] = [[], []];
  for (let tries = 0; tries < MOST_KILLS_A_BATCH && counts.kills < kills; tries++) {
    if (random.chance(30)) own.push(commitAsPerson(project, tries));
    const orders = [ids, ...(random.chance(40) ? [ids.toReversed()] : [])];
    const landers = orders.map((order) => new Carrier(project, ["land", ...order]));
    const [victim, way, aim] = [random.pick(landers), random.pick(Object.keys(WAYS)), random.pick(AIMS)];
    await sleep(aim === "anywhere" ? random.below(1500) : 0);
    const isThere = () =>
      aim === "anywhere" || descendantsOf(victim.pid).some(({ command }) => MOMENTS[aim].test(command));
    while (!victim.hasExited && !isThere()) await sleep(2);
    await sleep(aim === "move" ? random.below(130) : 0);
    const isHit = !victim.hasExited;
    for (const name of isHit ? ["kills", way, `in_${aim}`] : []) counts[name] += 1;
    await victim.kill(WAYS[way]);
    await Promise.all(landers.map(({ exited }) => exited));
    errors.push(...landers.flatMap(({ error }) => error ?? []));
    if (!isHit && aim === "move") break;
  }
  const { results } = await project.carry("land", ...ids);
  return {
    ...{ results, errors, own: own.filter(Boolean), tasks: Object.keys(PLAYS) },
    tips: await tipsOf(project),
    files: shell("git ls-tree -r --name-only main").split("\n"),
    subjects: shell("git log --format=%s main").split("\n"),
    status: shell("git status --porcelain; git stash list; cat notes.txt untracked.txt"),
    leftovers: await endLeftovers(project.home, project.cwd, project.env.TMPDIR),
  };
}

/** Git refuses while a killed landing's lock is there, as it would refuse the person. */
function commitAsPerson({ shell }, number) {
  const [file, subject] = [`test/own${number}.test.js`, `Own ${number}`];
  try {
    shell(`${write(file, HEADER + testOf(subject, "lib"))}git add ${file}; git commit -qm '${subject}' -- ${file}`);
    return subject;
  } catch {
    shell(`rm ${file}; git reset -q -- ${file} || true`);
    return undefined;
  }
}

/** Every commit that main has been at, oldest first, with what its own tests and `stepgate proof` say of it. */
async function tipsOf({ shell, cli, cwd, env, home }) {
  const tips = [];
  for (const line of shell("git log -g --format='%H %s' main").split("\n").reverse()) {
    const [commit, subject] = [line.slice(0, line.indexOf(" ")), line.slice(line.indexOf(" ") + 1)];
    const folder = `${home}/tip-${tips.length}`;
    execFileSync("git", ["worktree", "add", "-q", "--detach", folder, commit], { cwd, env });
    const last = tips.at(-1)?.commit ?? commit;
    const kept = JSON.parse((await cli("proof", commit, "--no-run", "--json")).stdout);
    // A second try at a change drops the kept results of its base, and may be killed before it has new ones.
    const isCheckedAnew = kept.gaps.join() === "noEvidence";
    tips.push({
      ...{ commit, subject, isCheckedAnew },
      isForward: shell(`git merge-base ${last} ${commit}`) === last,
      passes: spawnSync("node", ["--test"], { cwd: folder, env }).status === 0,
      proved: isCheckedAnew ? (await cli("proof", commit)).code === 0 : kept.proved,
    });
  }
  return tips;
}
