import { nodeTest } from "./node-test.ts";
import type { Runner } from "./runner.ts";

export const RUNNERS: Runner[] = [nodeTest];
