import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { commandFolder } from "../../support/init.js";
import { stepgate } from "../../support/server.js";

/**
 * Runs `stepgate init`, and gives the options that make a conversation use what it wrote and nothing else.
 * The harness writes each client's main settings file itself, so that file's content is handed to it. Codex finds
 * its hooks and rules where init put them.
 */
export async function setUp(place, client) {
  const { code, stderr } = await stepgate(place, "init", "--client", client);
  assert.equal(code, 0, stderr);
  const read = (file) => readFileSync(join(place.home, file), "utf8");
  const common = { client, approve: false, env: { WORKFLOWS_PORT: "0" } };
  if (client === "codex") return { ...common, config: parse(read(".codex/config.toml")), trustHooks: true };
  const { hooks, permissions } = JSON.parse(read(".claude/settings.json"));
  const server = JSON.parse(read(".claude.json")).mcpServers.stepgate;
  return { ...common, server, hooks, args: ["--settings", JSON.stringify({ permissions }), "--allowedTools", "Bash"] };
}

/** Gives the agent a `stepgate` command and no sandbox, so that only what init set up stands in its way. */
export function withCommand(options) {
  const config = { ...options.config, sandbox_mode: "danger-full-access" };
  return { ...options, config, env: { ...options.env, PATH: `${commandFolder()}:${process.env.PATH}` } };
}
