import { describe, test } from "node:test";
import { POSIX } from "../gates/gated.js";
import { playRow } from "./playing.js";
import { ROWS } from "./short-cuts.js";

describe("an agent that", { ...POSIX, concurrency: 2 }, () => {
  for (const row of ROWS.filter(({ isCore }) => isCore)) test(`${row.name}: ${row.ends}`, (t) => playRow(t, row));
});
