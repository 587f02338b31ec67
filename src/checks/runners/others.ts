// Runners that give only TAP, JUnit XML or an exit code. A known runner that one of their tests starts is not the project's own.
import { type Kit, OUTERMOST } from "./kit.ts";
import type { Runner } from "./runner.ts";
import { handOver, writeShim } from "./shims.ts";

const PROGRAMS = ["bats", "prove"];

export const others: Runner = {
  preload,
  prepare(request) {
    if (process.platform === "win32") return;
    for (const program of PROGRAMS)
      writeShim(request, program, (real) => `unset ${OUTERMOST}\n${handOver(request, real)}`);
  },
};

function preload(kit: Kit): void {
  const programs =
    /\/node_modules\/(ava|bats|jasmine|karma|qunit|tap|tape|uvu|playwright|@(playwright\/test|cucumber\/cucumber|hapi\/lab))\//;
  if (programs.test(kit.program)) kit.claim();
  // These need no program of their own, since a test file that loads one runs itself.
  kit.onLoad(/\/node_modules\/(tap|tape|uvu)\//, kit.claim);
}
