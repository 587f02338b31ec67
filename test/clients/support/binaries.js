import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/** The releases that the scenarios were last run against. A native build is a package of its own. */
const PACKAGES = {
  claude: {
    variable: "CLAUDE_BIN",
    name: "@anthropic-ai/claude-code",
    version: "2.1.358",
    bin: `@anthropic-ai/claude-code-linux-${process.arch}/claude`,
  },
  codex: { variable: "CODEX_BIN", name: "@openai/codex", version: "0.177.3", bin: "@openai/codex/bin/codex.js" },
  gemini: {
    variable: "GEMINI_BIN",
    name: "@google/gemini-cli",
    version: "0.72.0",
    bin: "@google/gemini-cli/bundle/gemini.js",
  },
  opencode: {
    variable: "OPENCODE_BIN",
    name: "opencode-ai",
    version: "1.19.5",
    bin: `opencode-linux-${process.arch}/bin/opencode`,
  },
  copilot: {
    variable: "COPILOT_BIN",
    name: "@github/copilot",
    version: "1.0.102",
    bin: `@github/copilot-linux-${process.arch}/copilot`,
  },
};

/** Sets each client's variable, installing the client outside the project if it is not set already. */
export function provideBinaries(clients) {
  for (const client of clients) {
    if (!PACKAGES[client])
      throw new Error(`--client must be one of ${Object.keys(PACKAGES).join(", ")}, not ${client}.`);
    const { variable, name, version, bin } = PACKAGES[client];
    if (process.env[variable]) continue;
    const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "stepgate", `${client}-${version}`);
    process.env[variable] = join(folder, "node_modules", bin);
    if (existsSync(process.env[variable])) continue;
    const options = ["--prefix", folder, "--ignore-scripts", "--include=optional", "--no-audit", "--no-fund"];
    execFileSync("npm", ["install", ...options, `${name}@${version}`], { stdio: "inherit" });
  }
}
