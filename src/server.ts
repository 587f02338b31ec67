#!/usr/bin/env node
import { main } from "./cli/main.ts";
import { serveStdio } from "./cli/mcp.ts";

await main(serveStdio);
