// A small agent that speaks the Agent Client Protocol, and follows the script in ACP_SCRIPT.
// The script has a list of acts for each prompt. All that the agent is sent is noted in ACP_LOG.
import { spawn } from "node:child_process";
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import { agent, ndJsonStream, PROTOCOL_VERSION, RequestError } from "@agentclientprotocol/sdk/unstable";

const { ACP_SCRIPT, ACP_LOG } = process.env;
const {
  turns = [],
  offers = { loadSession: true },
  refuses = {},
  answers = {},
  configOptions,
  settings,
} = JSON.parse(ACP_SCRIPT);
const KINDS = ["allow_always", "allow_once", "reject_always", "reject_once"];

const note = (method, params) => appendFileSync(ACP_LOG, `${JSON.stringify({ method, ...params })}\n`);
const prompts = () => (existsSync(ACP_LOG) ? readFileSync(ACP_LOG, "utf8").split("session/prompt").length - 1 : 0);
const words = (text) => ({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });

async function act({ print, say, update, ask, kinds = KINDS, write, error, exit, hang }, client, sessionId) {
  if (print)
    await new Promise((done) => process.stdout.write(`${JSON.stringify(print[0])}\n`.repeat(print[1] ?? 1), done));
  if (say !== undefined || update) await client.notify("session/update", { sessionId, update: update ?? words(say) });
  if (ask) {
    const options = kinds.map((kind) => ({ kind, optionId: kind, name: kind }));
    const toolCall = { toolCallId: JSON.stringify(ask), ...ask };
    const { outcome } = await client.request("session/request_permission", { sessionId, toolCall, options });
    note("answer", { chosen: outcome.optionId ?? outcome.outcome });
  }
  if (write) writeFileSync(...write);
  if (error) throw new RequestError(...error);
  if (exit) process.stdout.write("", () => process.exit(exit));
  if (hang) {
    const child = spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"], { stdio: "ignore" });
    note("hang", { pids: [process.pid, child.pid] });
    await client.notify("session/update", { sessionId, update: words("Hanging.") });
  }
  if (exit || hang) await new Promise(() => {});
}

const handlers = {
  initialize: () => ({ protocolVersion: PROTOCOL_VERSION, agentCapabilities: offers }),
  "session/new": () => ({ sessionId: `s${prompts()}`, configOptions }),
  "session/resume": () => ({}),
  "session/set_config_option": () => ({ configOptions }),
  async "session/load"({ client, params }) {
    await act({ say: "Said long ago." }, client, params.sessionId);
    return {};
  },
  async "session/prompt"({ client, params }) {
    const acts = turns[prompts() - 1] ?? [{ say: '{"status": "success", "output": "Done"}' }];
    for (const each of acts) await act(each, client, params.sessionId);
    return { stopReason: "end_turn", ...acts.at(-1)?.end };
  },
};

if (process.argv[2] === "debug") {
  console.log(`A plugin's banner.\n${JSON.stringify(settings, null, 2)}`);
  process.exit();
}

const app = agent();
for (const [method, handler] of Object.entries(handlers))
  app.onRequest(method, (context) => {
    note(method, context.params);
    if (refuses[method]) throw new RequestError(...refuses[method]);
    if (answers[method] === "never") return new Promise(() => {});
    return method in answers ? answers[method] : handler(context);
  });
note("start", { args: process.argv.slice(2), env: process.env });
console.log("A banner, which is no JSON.");
app.connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
