// Every order in which a few authors can change one file, with the engine naming each link's author and no Git.
// The file has a line for each of them, so its content says whose work is in it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { checkpointOf, lastNumberOf } from "../../src/engine/code.ts";
import { candidateOf } from "../../src/proof/candidate.ts";
import { outlivesRestore } from "../../src/proof/chain.ts";
import { holdingsOf } from "../../src/proof/holdings.ts";
import * as story from "../engine/story.js";

const { given, PERSON } = story;
const DEPTH = Number(process.env.DEPTH ?? 5);
const CLEAN = { agent: 0, user: 0, mate: 0, check: 0 };

const entryOf = (text) => ({ mode: "100644", id: text });
const differ = (from, to) => (from === to ? [] : [{ path: "file", before: entryOf(from), after: entryOf(to) }]);
const checkpointIn = ({ disk, head }) => ({ tree: JSON.stringify(disk), base: JSON.stringify(head) });
const withLine = (file, line, value) => ({ ...file, [line]: value });

/** Takes a checkpoint, as the reconciler does. */
function record(world, author = world.run.code.author) {
  const command = { type: "recordCheckpoint", checkpoint: checkpointIn(world), author, attempts: [], reviews: [] };
  return { ...world, run: given(world.run, command) };
}

const act = (world, command) => record({ ...world, run: given(world.run, command) });
const isActive = ({ run }) => run.phase === "running";

function candidateIn({ run }) {
  const links = run.code.links.map(({ from, to, ...link }) => ({
    ...link,
    changes: differ(from?.tree ?? to.base, to.tree),
    committed: differ(from?.base ?? to.base, to.base),
  }));
  const { base, tree } = checkpointOf(run.code);
  return candidateOf(holdingsOf(links), differ(base, tree));
}

/** The file at a checkpoint, with the lines that Git and the user have changed since. */
function restored({ run }, target) {
  const file = JSON.parse(checkpointOf(run.code, target).tree);
  for (const { from, to, author, number } of run.code.links) {
    if (number <= target || !outlivesRestore(author)) continue;
    const [before, after] = [from, to].map(({ tree }) => JSON.parse(tree));
    for (const line of Object.keys(file)) if (before[line] !== after[line]) file[line] = after[line];
  }
  return file;
}

function restore(world, target) {
  const disk = restored(world, target);
  const begun = act(world, { type: "beginRestore", by: PERSON, target: checkpointIn({ ...world, disk }) });
  return act({ ...begun, disk }, { type: "endRestore", by: PERSON, count: 1, target });
}

/** `n` has not been written before. Each gives nothing if it cannot be made. */
const MOVES = {
  agentEdits: (world, n) => isActive(world) && record({ ...world, disk: withLine(world.disk, "agent", n) }),
  agentUndoes: (world) =>
    isActive(world) && world.disk.agent !== 0 && record({ ...world, disk: withLine(world.disk, "agent", 0) }),
  checkWrites: (world, n) =>
    isActive(world) && record({ ...world, disk: withLine(world.disk, "check", n) }, { kind: "check" }),
  userEdits(world, n) {
    const ended = isActive(world) ? act(world, story.cancel(PERSON)) : world;
    return act({ ...ended, disk: withLine(world.disk, "user", n) }, story.rewind("work", PERSON));
  },
  pulls: (world, n) =>
    record({ ...world, disk: withLine(world.disk, "mate", n), head: withLine(world.head, "mate", n) }, { kind: "git" }),
  restoresFirst: (world) => lastNumberOf(world.run.code) > 1 && restore(world, 1),
  restoresLastButOne: (world) => lastNumberOf(world.run.code) > 2 && restore(world, lastNumberOf(world.run.code) - 1),
  commits(world) {
    const { changes, stakes } = candidateIn(world);
    return changes.length > 0 && stakes.length === 0 && record({ ...world, head: world.disk });
  },
};

function assertSound(world, path) {
  const { disk, head } = world;
  const { changes, stakes } = candidateIn(world);
  const told = `after ${path.join(", ")}`;
  if (disk.agent !== head.agent) assert.equal(changes.length, 1, `the agent's work is left out ${told}`);
  if (changes.length === 0 || stakes.length > 0) return;
  assert.equal(disk.user, head.user, `the user's work is committed unasked ${told}`);
  assert.equal(disk.mate, head.mate, `a teammate's work is undone ${told}`);
  assert.ok(path.includes("agentEdits"), `a file that no step changed is committed ${told}`);
}

test("in whatever order they write, a commit has all of the steps' work and none of anyone else's unasked", () => {
  let states = 0;
  const walk = (world, path) => {
    states += 1;
    assertSound(world, path);
    if (path.length > DEPTH) return;
    for (const [name, move] of Object.entries(MOVES)) {
      const next = move(world, path.length);
      if (next) walk(next, [...path, name]);
    }
  };
  const { run } = story.begin(story.planOf(["work"]), { repository: { worktree: "/p", gitFolder: "/p/.git" } });
  walk(record({ run, disk: CLEAN, head: CLEAN }), ["a clean start"]);
  walk(record({ run, disk: withLine(CLEAN, "user", -1), head: CLEAN }), ["a start on the user's work"]);
  assert.ok(states > 5 ** DEPTH);
});
