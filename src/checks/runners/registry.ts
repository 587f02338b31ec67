import { cargo } from "./cargo.ts";
import { go } from "./go.ts";
import { jest } from "./jest.ts";
import { mocha } from "./mocha.ts";
import { nodeTest } from "./node-test.ts";
import { pnpm } from "./pnpm.ts";
import { pytest } from "./pytest.ts";
import type { Runner } from "./runner.ts";
import { vitest } from "./vitest.ts";
import { yarn } from "./yarn.ts";

export const RUNNERS: Runner[] = [nodeTest, jest, vitest, mocha, pytest, go, cargo, pnpm, yarn];
