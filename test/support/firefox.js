// Drives the system's Firefox through WebDriver BiDi. Playwright sends commands that the ESR release does not know.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { WebSocket } from "undici";
import { eventually } from "./eventually.js";
import { findProgram } from "./programs.js";
import { scratchFolder } from "./scratch.js";

const program = findProgram(["firefox-esr", "firefox"]);
// With no names to look up, it reaches only loopback.
const PREFERENCES = 'user_pref("network.dns.disabled", true); user_pref("ui.prefersReducedMotion", 1);';

export const ifFirefox = { skip: !program && "Firefox is not installed" };

/** A tab that fails its test on a script error or a policy violation. Its clicks and keys are the browser's own. */
export async function openInFirefox(t, url) {
  const problems = [];
  const send = await launch(
    t,
    ({ type, level, text }) => type === "javascript" && level === "error" && problems.push(text),
  );
  t.after(() => assert.deepEqual(problems, []));
  const { context } = await send("browsingContext.create", { type: "tab" });
  await send("browsingContext.setViewport", { context, viewport: { width: 1440, height: 900 } });
  await send("browsingContext.navigate", { context, url, wait: "complete" });

  const run = async (script, ...args) => {
    const expression = `(${script})(...${JSON.stringify(args)})`;
    const { result, exceptionDetails } = await send("script.evaluate", {
      expression,
      target: { context },
      awaitPromise: true,
    });
    if (exceptionDetails) throw new Error(exceptionDetails.text);
    return result;
  };
  const perform = (type, actions) => send("input.performActions", { context, actions: [{ type, id: type, actions }] });
  return {
    shows: (selector, pattern) =>
      eventually(async () => {
        assert.match((await run(textOf, selector)).value, pattern);
        return true;
      }),
    async click(selector, text = "") {
      const element = await eventually(async () => {
        const { sharedId } = await run(findEnabled, selector, text);
        return sharedId && { sharedId };
      });
      const [move, button] = [{ type: "pointerMove", x: 0, y: 0, origin: { type: "element", element } }, 0];
      await perform("pointer", [move, { type: "pointerDown", button }, { type: "pointerUp", button }]);
    },
    type: (text) =>
      perform(
        "key",
        [...text].flatMap((value) => ["keyDown", "keyUp"].map((type) => ({ type, value }))),
      ),
  };
}

async function launch(t, onLog) {
  const home = scratchFolder({ "profile/user.js": PREFERENCES });
  const args = ["--headless", "--no-remote", "--profile", `${home}/profile`, "--remote-debugging-port", "0"];
  const firefox = spawn(program, args, {
    env: { PATH: process.env.PATH, HOME: home },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(firefox, "exit");
  t.after(() => firefox.kill() && exited);
  let printed = "";
  firefox.stderr.on("data", (chunk) => {
    printed += chunk;
  });
  const socket = new WebSocket(`${await eventually(() => /(ws:\S+)\s/.exec(printed)?.[1])}/session`);
  await once(socket, "open");

  const waiting = [];
  socket.addEventListener("message", ({ data }) => {
    const message = JSON.parse(data);
    if (message.type === "event") onLog(message.params);
    else waiting[message.id](message);
  });
  const send = async (method, params) => {
    const { type, result, message } = await new Promise((resolve) =>
      socket.send(JSON.stringify({ id: waiting.push(resolve) - 1, method, params })),
    );
    if (type === "error") throw new Error(`${method}: ${message}`);
    return result;
  };
  await send("session.new", { capabilities: {} });
  await send("session.subscribe", { events: ["log.entryAdded"] });
  return send;
}

function textOf(selector) {
  return [...document.querySelectorAll(selector)].map(({ textContent }) => textContent).join("\n");
}

function findEnabled(selector, text) {
  const found = [...document.querySelectorAll(selector)].find(
    (each) => !each.disabled && each.textContent.includes(text),
  );
  found?.scrollIntoView({ block: "nearest" });
  return found;
}
