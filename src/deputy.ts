import { startDeputy } from "./cli/starts.ts";

await startDeputy();
