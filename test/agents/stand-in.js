// Programs named `claude` and `codex` that replay what the real ones print. test/clients/ tries the real ones.
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startAgent } from "../../src/clients/start/start.ts";
import { runCommand } from "../../src/process/command.ts";
import { scratchFolder } from "../support/scratch.js";

const STAND_IN = `#!${process.execPath}
const fs = require("node:fs");
const args = process.argv.slice(2);
const { stdout, stderr, code, hangs, refuses, status } = JSON.parse(fs.readFileSync("replay.json", "utf8"));
if (args[1] === "status") {
  console.log(status?.[args.at(-1)] ?? "error: unknown command");
  process.exit();
}
const files = args.filter((arg) => arg.endsWith(".json")).map((file) => [file, JSON.parse(fs.readFileSync(file, "utf8"))]);
fs.writeFileSync("given.json", JSON.stringify({ args, env: process.env, input: fs.readFileSync(0, "utf8"), files }));
if (args.includes(refuses?.flag)) {
  console.error(refuses.saying);
  process.exit(1);
}
process.stdout.write(stdout);
process.stderr.write(stderr ?? "");
process.exitCode = code;
if (hangs) setInterval(() => {}, 1000);
`;

/** Holds nothing else, so the machine's own clients cannot be found. */
const PATH = scratchFolder({ claude: STAND_IN, codex: STAND_IN });
for (const name of ["claude", "codex"]) chmodSync(join(PATH, name), 0o755);

/** Starts an agent, and gives its result with all that the watcher heard and the stand-in was given. */
export async function replay(profile, { events = [], ...printed } = {}, request = {}, how = {}) {
  const stdout = events.map((event) => `${typeof event === "string" ? event : JSON.stringify(event)}\n`).join("");
  const cwd = scratchFolder({ "replay.json": JSON.stringify({ stdout, ...printed }) });
  const scratch = scratchFolder();
  const heard = { shown: "", sessions: [], tokens: [] };
  const watcher = {
    show(text) {
      heard.shown += text;
      how.onShow?.(heard.shown);
    },
    onSession: (session) => heard.sessions.push(session),
    onTokens: (tokens) => heard.tokens.push(tokens),
  };
  const result = await startAgent(
    {
      profile: { timeoutSeconds: 60, ...profile },
      prompt: "Mend it.",
      isReadOnly: false,
      commands: [],
      servers: [],
      cwd,
      scratch: () => scratch,
      ...request,
      env: { PATH, HOME: scratch, ...request.env },
    },
    { runCommand, signal: new AbortController().signal, timeoutMs: 60_000, ownEnv: {}, watcher, ...how },
  );
  const record = join(cwd, "given.json");
  const given = existsSync(record) ? JSON.parse(readFileSync(record, "utf8")) : { args: [] };
  /** The value of an option, or the content of the file that it names. */
  const option = (flag) => {
    const value = given.args.includes(flag) ? given.args[given.args.indexOf(flag) + 1] : undefined;
    return new Map(given.files).get(value) ?? value;
  };
  return { ...result, ...heard, ...given, option, scratch };
}
