import { pluginObstacle } from "../claude/obstacles.ts";
import { enabledPlugin, hasOtherServer } from "../claude/plugin.ts";
import { filesOf } from "../claude/setup.ts";
import { thisCopy } from "../setup/installation.ts";
import { cliOf } from "../setup/launch.ts";
import { ENTRY_ENV } from "../setup/server-entry.ts";
import type { Target } from "../setup/setup.ts";
import { PLUGIN_FLAG } from "../watched.ts";
import { type Note, ok, problem, warning } from "./finding.ts";
import { probeHook, probeServer } from "./probe.ts";

/** Finds nothing without the plugin. This copy is tried, since the plugin runs the `stepgate` that the user types. */
export async function* checkPlugin(target: Target): AsyncIterable<Note> {
  const id = enabledPlugin(target);
  if (!id) return;
  if (hasOtherServer(target)) return yield ok("It adds its commands, and leaves the tools to the registered server.");

  const { settings, project } = target;
  const [cli, env] = [cliOf(thisCopy(settings.env)), { ...settings.env, ...ENTRY_ENV }];
  const { tools, fault } = await probeServer(["node", cli, "mcp", PLUGIN_FLAG], { cwd: settings.cwd, env });
  if (fault) return yield problem(`The server does not start with the \`node\` on PATH: ${fault}`);
  const failure = probeHook({ command: "node", args: [cli, "hook", PLUGIN_FLAG] }, settings);
  yield failure
    ? problem(`The hook fails: ${failure}`)
    : ok(`The server starts, with ${tools} tools, and the hook runs.`);
  const obstacle = pluginObstacle(id, project ?? settings.cwd, filesOf({ settings }).settings);
  if (obstacle) yield warning(obstacle);
}
