// Plays rows of fix-bug with a real runner.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { sandboxIn } from "../../src/checks/sandbox.ts";
import { POSIX } from "../gates/gated.js";
import { playRow } from "../proof/playing.js";
import { needs, toolEnv } from "./projects.js";

export const [PROVED, NOT_PROVED, FOR_A_PERSON, HELD] = ["proved", "not proved", "a person's to decide", "held"];
export const hasSandbox = (await sandboxIn("auto", { env: process.env })).kind === "bubblewrap";

/** Stepgate must set CI itself, and the project has a home of its own. */
export function projectEnv() {
  const { HOME: _, USERPROFILE: __, CI: ___, ...env } = toolEnv();
  return env;
}

/** A row's `lists` are all the tests that its proof must list. */
export function playRows(title, { tool, files }, rows) {
  describe(`with ${title}, an agent that`, { ...POSIX, ...needs(tool), concurrency: 2 }, () => {
    for (const [name, { lists, ...row }] of Object.entries(rows)) {
      const after = async (table) => {
        if (lists) assert.deepEqual(listsOf(table.tests), lists);
        await row.after?.(table);
      };
      test(`${name}: ${row.ends}`, (t) =>
        playRow(t, { ...row, files: { ...files, ...row.files }, env: { ...projectEnv(), ...row.env }, after }));
    }
  });
}

function listsOf(tests) {
  const lineOf = ({ file, name, unloaded, now }) =>
    `${file}: ${name}${unloaded ? " (unloaded)" : ""}${now ? ` (${now})` : ""}`;
  const kinds = ["shown", "broken", "changed", "lost", "known", "flaky"].filter((kind) => tests[kind].length > 0);
  return Object.fromEntries(kinds.map((kind) => [kind, tests[kind].map(lineOf).sort()]));
}
