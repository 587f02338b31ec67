import { existsSync, realpathSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

const CLI = join("dist", "cli.js");
/** npm's command is a link to the script, or on Windows a batch file beside the packages. */
const COMMAND = process.platform === "win32" ? join("node_modules", "stepgate", CLI) : "stepgate";

/**
 * The script of the `stepgate` that npm has installed globally. npx and direnv also put a project's packages on PATH,
 * and a project must not choose the program that guards it.
 * @returns {string | undefined}
 */
export function installedCli() {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !folder.includes("node_modules"))
    .map((folder) => join(folder, COMMAND))
    .filter(existsSync)
    .map((file) => realpathSync(file))
    .find((file) => file.endsWith(CLI));
}
