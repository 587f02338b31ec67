#!/usr/bin/env node
import { startServer } from "./cli/starts.ts";

await startServer();
