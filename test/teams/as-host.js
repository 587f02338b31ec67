// Preloaded into a process so that it believes it is on the machine that TEST_HOST names.
import { syncBuiltinESMExports } from "node:module";
import os from "node:os";

os.hostname = () => process.env.TEST_HOST;
syncBuiltinESMExports();
