import { CommandFailed } from "../support/errors.ts";
import { readSettings, SettingError, type Settings } from "../support/settings.ts";

export const EXIT = { refused: 1, usage: 2, waiting: 3 } as const;

/** What every entry point runs inside. */
export async function main(run: (settings: Settings) => Promise<unknown>): Promise<void> {
  try {
    await run(readSettings());
  } catch (error) {
    if (!(error instanceof SettingError || error instanceof CommandFailed)) throw error;
    console.error(`stepgate: ${error.message}`);
    process.exitCode = error instanceof SettingError ? EXIT.usage : EXIT.refused;
  }
}
