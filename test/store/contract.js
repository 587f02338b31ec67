// What every RunStore promises.
import assert from "node:assert/strict";
import { test } from "node:test";
import { summarize } from "../../src/engine/summary.ts";
import { newRunId } from "../../src/store/run-id.ts";
import { allRuns } from "../../src/store/run-store.ts";
import { StorageError } from "../../src/store/storage-error.ts";
import { eventually } from "../support/eventually.js";
import {
  AWKWARD,
  claimed,
  creation,
  ended,
  fromTheFuture,
  heldForApproval,
  idsIn,
  nextInstant,
  noted,
  noteOf,
  notesIn,
  plain,
} from "./runs.js";

const ALL = { limit: 100 };

/** `newPlace()` gives a function that opens a store on one empty place, as another process would each time. */
export function storeContract(newPlace, options = {}) {
  const promise = (name, body) =>
    test(name, options, async (t) => {
      const open = await newPlace();
      const [store, other] = [open(), open()];
      t.after(() => Promise.all([store.close(), other.close()]));
      await body(store, other);
    });

  promise("what one process writes, another reads", async (store, other) => {
    const created = await store.create(creation());
    assert.equal(created.revision, 1);
    assert.deepEqual(plain(await other.load(created.id)), plain(created));
    const next = await store.append(created, noted("halfway"));
    assert.deepEqual([next.revision, noteOf(next)], [2, "halfway"]);
    assert.deepEqual(plain(await other.load(created.id)), plain(next));
    assert.equal(created.revision, 1, "a run that was handed out never changes");
  });

  promise("an id that is unknown or malformed is simply no run", async (store) => {
    await store.create(creation());
    for (const id of [newRunId(), "", "../outside", AWKWARD]) {
      assert.equal(await store.load(id), undefined);
      assert.deepEqual(await store.history(id, 0, 10), []);
      assert.equal(await store.delete(id), false);
      await store.setLive(id, "key", "text");
      assert.equal(await store.getLive(id, "key"), undefined);
    }
    await assert.rejects(store.create(creation({ id: "../outside" })), StorageError);
  });

  promise("an id cannot be taken twice", async (store, other) => {
    const { id } = await store.create(creation({ title: "first" }));
    await assert.rejects(other.create(creation({ id, title: "second" })), StorageError);
    assert.equal((await other.load(id)).title, "first");
  });

  promise("an append to a run that has moved on is declined, and leaves no trace", async (store, other) => {
    const run = await store.create(creation());
    await other.append(await other.load(run.id), noted("first"));
    assert.equal(await store.append(run, noted("late")), undefined);
    assert.deepEqual(await notesIn(store, run.id), ["first"]);
  });

  promise("racing writers lose nothing and double nothing", async (store, other) => {
    const { id } = await store.create(creation());
    const notes = Array.from({ length: 12 }, (_, index) => index);
    const write = async (note) => {
      const writer = note % 2 ? store : other;
      while (!(await writer.append(await writer.load(id), noted(note))));
    };
    await Promise.all(notes.map(write));
    assert.deepEqual(
      (await notesIn(other, id)).sort((a, b) => a - b),
      notes,
    );
    assert.deepEqual(plain(await store.load(id)), plain(await other.load(id)));
  });

  promise("any text comes back whole", async (store, other) => {
    const run = await store.create(creation({ name: AWKWARD, title: AWKWARD, cwd: AWKWARD }));
    await store.append(run, noted({ [AWKWARD]: AWKWARD }));
    assert.deepEqual(noteOf(await other.load(run.id)), { [AWKWARD]: AWKWARD });
    const { runs } = await other.list({ workflow: AWKWARD, cwd: AWKWARD, query: AWKWARD }, ALL);
    assert.deepEqual(
      runs.map(({ title }) => title),
      [AWKWARD],
    );
  });

  promise("a search follows a run that moves, and wants its text in one piece", async (store, other) => {
    const run = await store.create(creation({ title: "abc bcd", cwd: "/before" }));
    await store.append(run, [{ type: "runMoved", at: nextInstant(), cwd: "/after" }]);
    const totalOf = async (query) => (await other.list({ query }, ALL)).total;
    assert.deepEqual(await Promise.all(["/after", "/before", "c bc", "abcd"].map(totalOf)), [1, 0, 1, 0]);
  });

  promise("a run with a branch is found by that, and by the folder that it was started in", async (store, other) => {
    await store.create(creation({ cwd: "/cache", unattended: { worktree: { branch: "stepgate/Fix-1" } } }));
    const totalOf = async (query) => (await other.list({ query }, ALL)).total;
    assert.deepEqual(await Promise.all(["/project", "gate/fix-1", "/cache", "fix-2"].map(totalOf)), [1, 1, 1, 0]);
  });

  promise("a history is read in pages, oldest first", async (store, other) => {
    let run = await store.create(creation());
    const events = [noted("a"), noted("b"), noted("c")];
    for (const each of events) run = await store.append(run, each);
    assert.deepEqual(await other.history(run.id, 1, 2), [
      { format: 4, revision: 2, events: events[0] },
      { format: 4, revision: 3, events: events[1] },
    ]);
    assert.deepEqual(await other.history(run.id, 4, 10), []);
  });

  promise("a page of large records is cut short, and the run still loads whole", async (store, other) => {
    let run = await store.create(creation());
    for (const letter of "abc") run = await store.append(run, noted(letter.repeat(5_000_000)));
    assert.equal((await other.history(run.id, 1, 10)).length, 2);
    assert.equal(noteOf(await other.load(run.id)), "c".repeat(5_000_000));
  });

  promise("a listing gives summaries, latest change first or newest first", async (store, other) => {
    const [older, newer] = [await store.create(creation()), await store.create(creation())];
    const changed = await store.append(older, noted("again"));
    assert.deepEqual(
      plain(await other.list({}, ALL)),
      plain({ runs: [changed, newer].map(summarize), total: 2, unreadable: [] }),
    );
    assert.deepEqual(idsIn(await other.list({}, { ...ALL, orderBy: "created_at" })), [newer.id, older.id]);
  });

  promise("paging skips and repeats nothing, though times tie and runs come and go", async (store) => {
    const at = nextInstant();
    const ids = [];
    for (let count = 0; count < 6; count++) ids.push((await store.create(creation({ at }))).id);
    ids.sort().reverse();
    const first = await store.list({}, { limit: 3 });
    assert.deepEqual([idsIn(first), first.total], [ids.slice(0, 3), 6]);
    await store.delete(ids[2]);
    await store.create(creation());
    const second = await store.list({}, { limit: 3, cursor: first.nextCursor });
    assert.deepEqual([idsIn(second), second.total, second.nextCursor], [ids.slice(3), 6, undefined]);
  });

  promise("reading all runs misses none that changes between two pages, and gives the latest first", async (store) => {
    const runs = [];
    for (let count = 0; count < 4; count++) runs.push(await store.create(creation()));
    const changing = runs.slice(0, 1);
    const inSmallPages = {
      async list(filter, page) {
        const listing = await store.list(filter, { ...page, limit: 2 });
        for (const run of changing.splice(0)) await store.append(run, noted("again"));
        return listing;
      },
    };
    assert.deepEqual(
      idsIn({ runs: await allRuns(inSmallPages, {}) }),
      [0, 3, 2, 1].map((at) => runs[at].id),
    );
  });

  promise("each filter finds its runs, and counts them", async (store) => {
    const make = async (details, events) => {
      const run = await store.create(creation(details));
      return (events ? await store.append(run, events()) : run).id;
    };
    const done = await make({ name: "Release", title: "ÉTÉ 100%" }, () => ended("completed"));
    const afterDone = nextInstant();
    const waiting = await make({ cwd: "/other" }, heldForApproval);
    const checking = await make({ server: { host: "here", cwd: "/server" } }, claimed);
    const job = await make({ kind: "blocks", job: { timeoutSeconds: 5 }, task: { type: "Shell", inputs: {} } });
    const child = await make({ parent: { run: job, root: job, step: "work", depth: 1 } });
    const cases = [
      [{}, [job, checking, waiting, done]],
      [{ parent: job }, [child]],
      [{ kind: "blocks" }, [job]],
      [{ statuses: ["completed", "waiting"] }, [waiting, done]],
      [{ statuses: ["running"], kind: "steps" }, [checking]],
      [{ statuses: [] }, []],
      [{ query: "été" }, [done]],
      [{ query: "%" }, [done]],
      [{ query: "/OTH" }, [waiting]],
      [{ query: job.slice(4).toUpperCase() }, [job]],
      [{ workflow: "Release" }, [done]],
      [{ cwd: "/other" }, [waiting]],
      [{ serverCwd: "/server" }, [checking]],
      [{ needsPerson: true }, [waiting]],
      [{ busy: true }, [job, checking]],
      [{ busy: false }, [waiting, done]],
      [{ job: true, queued: true }, [job]],
      [{ job: false, queued: false, needsPerson: false }, [checking, done]],
      [{ updatedBefore: afterDone }, [done]],
    ];
    for (const [filter, ids] of cases) {
      const listing = await store.list(filter, ALL);
      assert.deepEqual([idsIn(listing), listing.total], [ids, ids.length], JSON.stringify(filter));
    }
  });

  promise("a run with a worktree of its own is found by the folder that it was started in", async (store) => {
    const worktree = { path: "/worktree", branch: "stepgate/work" };
    const own = await store.create(creation({ cwd: "/worktree", unattended: { worktree } }));
    const elsewhere = await store.create(creation({ cwd: "/other", title: ',"branch":"' }));
    const found = async (folder) => idsIn(await store.list({ folder }, ALL));
    assert.deepEqual(
      [await found("/project"), await found("/other"), await found("/worktree")],
      [[own.id], [elsewhere.id], []],
    );
  });

  promise("a deleted run is gone for everyone, and no append brings it back", async (store, other) => {
    const run = await store.create(creation());
    await store.setLive(run.id, "key", "text");
    assert.deepEqual([await other.delete(run.id), await other.delete(run.id)], [true, false]);
    assert.equal(await store.append(run, noted("late")), undefined);
    assert.equal(await store.load(run.id), undefined);
    assert.equal(await store.getLive(run.id, "key"), undefined);
    assert.equal((await store.list({}, ALL)).total, 0);
    assert.deepEqual(await store.sweep(false), []);
  });

  promise("a parent is missing from its deletion until that of its last child", async (store, other) => {
    const { id } = await store.create(creation());
    const child = await store.create(creation({ parent: { run: id, root: id, step: "work", depth: 1 } }));
    assert.deepEqual(await other.missingParents(), []);
    await other.delete(id);
    assert.deepEqual(await other.missingParents(), [id]);
    await other.delete(child.id);
    assert.deepEqual(await other.missingParents(), []);
  });

  promise("a watcher hears of another process's creations, changes and deletions", async (store, other) => {
    await store.create(creation());
    const heard = new Set();
    other.watch((id) => heard.add(id));
    const run = await store.create(creation());
    await eventually(() => heard.delete(run.id));
    await store.append(run, noted("a"));
    await eventually(() => heard.delete(run.id));
    await store.delete(run.id);
    await eventually(() => heard.delete(run.id));
  });

  promise("the token's lock is shared, replaced and removed, and is neither run nor leftover", async (store, other) => {
    assert.equal(await other.getTokenLock(), undefined);
    for (const text of ["first", "second", undefined, undefined]) {
      await store.setTokenLock(text);
      assert.deepEqual([await other.sweep(false), (await other.list({}, ALL)).unreadable], [[], []]);
      assert.equal(await other.getTokenLock(), text);
    }
  });

  promise("a sign-out is shared, and is forgotten once its sign-in has expired", async (store, other) => {
    const [past, soon, later] = [-1000, 60_000, 120_000].map((ms) => Date.now() + ms);
    for (const expiry of [past, soon, soon]) await store.signOut(expiry);
    assert.deepEqual(await Promise.all([past, soon, later].map((each) => other.isSignedOut(each))), [
      false,
      true,
      false,
    ]);
    assert.deepEqual([await other.sweep(false), (await other.list({}, ALL)).unreadable], [[], []]);
  });

  promise("live notes are shared, replaced and removed", async (store, other) => {
    const { id } = await store.create(creation());
    await store.setLive(id, "output-1", "first");
    await store.setLive(id, "output-1", "nul \0 😀");
    assert.equal(await other.getLive(id, "output-1"), "nul \0 😀");
    await store.setLive(id, "output-1", undefined);
    assert.equal(await other.getLive(id, "output-1"), undefined);
  });

  promise("a restored history is kept as it was, and can be added to", async (store, other) => {
    const records = historyOf(creation(), noted(AWKWARD), noted("b"));
    const run = await store.restore(records);
    assert.deepEqual(await other.history(run.id, 0, 10), records);
    assert.equal((await other.append(await other.load(run.id), noted("c"))).revision, 4);
    await assert.rejects(store.restore(records), StorageError);
  });

  promise("a history with a gap, or with a later release's event, is not restored", async (store) => {
    const gapped = historyOf(creation(), noted("a"), noted("b")).toSpliced(1, 1);
    await assert.rejects(store.restore(gapped), /is missing/);
    await assert.rejects(store.restore(historyOf(creation(), fromTheFuture())), /later release/);
    assert.equal((await store.list({}, ALL)).total, 0);
  });

  promise("a run that was deleted and restored is never mixed up with its former self", async (store, other) => {
    const first = creation();
    const { id } = await store.append(await store.create(first), noted("old"));
    await other.delete(id);
    await other.restore(historyOf(first, noted("new"), noted("newer")));
    await store.append(await store.load(id), noted("newest"));
    assert.deepEqual(await notesIn(other, id), ["new", "newer", "newest"]);
  });
}

function historyOf(...revisions) {
  return revisions.map((events, index) => ({ format: 4, revision: index + 1, events: plain(events) }));
}
