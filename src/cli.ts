#!/usr/bin/env node
import { main } from "./cli/main.ts";

await main(async (settings) => (await import("./cli/program.ts")).runProgram(settings));
