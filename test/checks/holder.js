// Runs one clean check, as a process that a test can kill.
import { checksOf } from "./clean.js";

const { project, options, run } = JSON.parse(process.argv[2]);
await checksOf(project, options).check(run);
