// Lets a scenario play the model in a straight line: each call is one of its turns, and gives what it is shown next.
import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder, writeFiles } from "../../support/scratch.js";
import { dist } from "../../support/server.js";
import { harness } from "./options.js";

export { CLIENTS } from "./options.js";

/** A home and a project that outlast one conversation, in the shape that test/support/server.js takes. */
export function workplace(files = {}) {
  const dir = scratchFolder();
  const [home, cwd] = [join(dir, "home"), join(dir, "project")];
  for (const folder of [home, cwd]) mkdirSync(folder);
  writeFiles(cwd, files);
  return { dir, home, cwd, env: { PATH: process.env.PATH, HOME: home, WORKFLOWS_PORT: "0" } };
}

export const stdioServer = () => ({
  command: process.execPath,
  args: [dist("server.js")],
  env: { WORKFLOWS_PORT: "0" },
});

/** One headless conversation. Once `play` returns, the model stops, and nothing may hold it back. */
export async function converse({ dir }, options, play) {
  let shown = deferred();
  let acted;
  const script = (last, { request }) => {
    acted = deferred();
    shown.resolve({ ...last, request });
    return acted.promise;
  };
  const session = harness.runAgent({ name: "stepgate", server: stdioServer(), ...options, dir, script });
  let over = false;
  const nextTurn = async () => {
    const turn = await Promise.race([shown.promise, session.then(() => undefined)]);
    shown = deferred();
    over = !turn;
    return turn;
  };
  const act = (action) => {
    assert.ok(!over, "The conversation has ended.");
    acted.resolve(action);
    return nextTurn();
  };

  const opening = await nextTurn();
  if (!opening) assert.fail(`${options.client} never asked the model:\n${(await session).stderr}`);
  try {
    await play({
      /** The text that the first turn came with: the prompt, and whatever hooks added. */
      opening: opening.context,
      act,
      call: async (tool, args) => replyIn(await act({ tool, args })),
      shell: async (command) => (await act({ raw: SHELL[options.client](command) })).text,
      /** Gives the reason if a hook sends the model back to work, and undefined if the conversation ends. */
      stop: async () => (await act({ say: "Done." }))?.context,
    });
    if (!over) assert.equal((await act({ say: "Done." }))?.context, undefined, "The model was not allowed to stop.");
  } finally {
    while (!over) await act({ say: "Done." });
  }
  const result = await session;
  assert.equal(result.code, 0, result.stderr);
  return result;
}

export const reporter =
  (agent, { run_id }) =>
  (step_id, more) =>
    agent.call("report_step_result", { run_id, step_id, output: `did ${step_id}`, ...more });

const SHELL = {
  claude: (command) => ({ name: "Bash", input: { command } }),
  codex: (cmd) => ({
    type: "custom_tool_call",
    name: "exec",
    input: `text(await tools.exec_command(${JSON.stringify({ cmd, login: false })}));`,
  }),
};

/** Claude Code shows the structured reply alone. Codex's scripts print the whole result, under a heading. */
function replyIn(turn) {
  const line = turn?.text?.split("\n").find((each) => each.startsWith("{"));
  assert.ok(line, `The model was shown no reply, but: ${turn?.text}`);
  const value = JSON.parse(line);
  return value.structuredContent ?? value;
}

function deferred() {
  let resolve;
  const promise = new Promise((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}
