import type { Command } from "commander";
import type { Settings } from "../support/settings.ts";
import { wholeNumberFrom } from "./whole-numbers.ts";

const DAY_SECONDS = 86_400;

export function addHttpCommands(program: Command, settings: Settings): void {
  program
    .command("viewer")
    .description("serve the dashboard alone")
    .action(async () => (await import("./viewer.ts")).serveViewer(settings));
  program
    .command("serve")
    .description("serve every MCP server over HTTP from one process, beside the dashboard")
    .option("--port <number>", "the port, or 0 for a free one", wholeNumberFrom(0, 65_535), 7878)
    .option("--mcps <folder>", "where the *.mcp.ts modules are (default: ./mcps)")
    .option("--config <file>", "stdio servers to serve too, in the form of .mcp.json")
    .option("--root <folder...>", "where a run's path and cwd may lie (default: this folder)")
    .option("--max-sessions <number>", "how many sessions may be open (default: 1000)", wholeNumberFrom(1, 1_000_000))
    .option(
      "--idle-timeout <seconds>",
      "closes unused sessions and children (default: 1800)",
      wholeNumberFrom(1, DAY_SECONDS),
    )
    .option(
      "--frozen-timeout <seconds>",
      "ends a child that answers neither calls nor a ping (default: 120)",
      wholeNumberFrom(1, DAY_SECONDS),
    )
    .action(async (flags) => (await import("./serve.ts")).serveGateway(settings, flags));
  const token = program
    .command("token")
    .description("say whether an admin token guards the dashboard")
    .action(async () => (await import("./token.ts")).showToken(settings));
  token
    .command("set")
    .description("have every dashboard of these runs demand WORKFLOWS_ADMIN_TOKEN")
    .action(async () => (await import("./token.ts")).setToken(settings));
  token
    .command("remove")
    .description("let dashboards serve these runs without a token again")
    .action(async () => (await import("./token.ts")).removeToken(settings));
}
