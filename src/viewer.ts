#!/usr/bin/env node
import { startViewer } from "./cli/starts.ts";

await startViewer();
