import { describe, test } from "node:test";
import { POSIX } from "../../gates/gated.js";
import { playRow } from "../../proof/playing.js";
import { ROWS } from "../../proof/short-cuts.js";
import { hasSandbox } from "../rows.js";

describe("an agent that", { ...POSIX, concurrency: 3 }, () => {
  for (const row of ROWS.filter(({ isCore }) => !isCore))
    test(`${row.name}: ${row.ends}`, { skip: row.needsSandbox && !hasSandbox }, (t) => playRow(t, row));
});
