// pnpm stops at the first package whose runner crashes or whose linter fails, which would hide the tests of the rest.
import type { Kit } from "./kit.ts";
import type { Runner } from "./runner.ts";

export const pnpm: Runner = { preload };

/** Only for a command over packages. Told not to bail, any other exits with 0 when its script fails. */
function preload(kit: Kit): void {
  if (!/\/pnpm\.[cm]?js$/.test(kit.program)) return;
  const words = process.argv.slice(2);
  const takesValue =
    /^(-[CF]|--(filter(-prod)?|dir|reporter|loglevel|resume-from|workspace-concurrency|[\w-]+-pattern))$/;
  // What follows the name of the script or program is its own.
  const end = words.findIndex(
    (word, at) => !/^(-|run(-script)?$|exec$)/.test(word) && !takesValue.test(words[at - 1] ?? ""),
  );
  const own = words.slice(0, Math.max(end, 0));
  if (!own.some((word) => /^(-r|-F.*|--(recursive|filter(-prod)?(=.*)?))$/.test(word))) return;
  // Unlike --no-bail, this is allowed with every command.
  process.argv.splice(2, own.length, "--config.bail=false", ...own.filter((word) => word !== "--bail"));
}
