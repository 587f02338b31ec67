import { bun } from "./bun.ts";
import { cargo } from "./cargo.ts";
import { deno } from "./deno.ts";
import { dotnet } from "./dotnet.ts";
import { go } from "./go.ts";
import { jest } from "./jest.ts";
import { mocha } from "./mocha.ts";
import { nodeTest } from "./node-test.ts";
import { others } from "./others.ts";
import { pnpm } from "./pnpm.ts";
import { pytest } from "./pytest.ts";
import { ruby } from "./ruby.ts";
import type { Runner } from "./runner.ts";
import { unittest } from "./unittest.ts";
import { vitest } from "./vitest.ts";
import { yarn } from "./yarn.ts";

export const RUNNERS: Runner[] = [
  nodeTest,
  jest,
  vitest,
  mocha,
  pytest,
  unittest,
  go,
  cargo,
  ruby,
  bun,
  deno,
  dotnet,
  pnpm,
  yarn,
  others,
];
