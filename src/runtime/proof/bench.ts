// Runs clean checks outside any step's claim.
import { join } from "node:path";
import { newOwner } from "../../process/identity.ts";
import { Spawner } from "../../process/spawner.ts";
import type { Settings } from "../../support/settings.ts";
import type { Bench } from "./labs.ts";

export async function atBench<Value>(
  settings: Settings,
  how: Pick<Bench, "signal" | "progress" | "evidence" | "isAgents">,
  use: (bench: Bench) => Promise<Value>,
): Promise<Value> {
  const spawner = new Spawner(join(settings.runsDir, ".groups"), newOwner());
  try {
    return await use({
      ...how,
      settings,
      runCommand: (line, options) => spawner.run(line, options),
      live: { add() {} },
    });
  } finally {
    spawner.close();
  }
}
