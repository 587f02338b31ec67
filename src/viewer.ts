#!/usr/bin/env node
import { main } from "./cli/main.ts";
import { serveViewer } from "./cli/viewer.ts";

await main(serveViewer);
