import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { resolve } from "node:path";
import { text } from "node:stream/consumers";
import { dist } from "../support/server.js";

/** Starts a built entry point with the dashboard on, and waits for its URL. It is ended when the test `t` does. */
export async function startListener(t, { cwd, env }, [script, ...args], moreEnv = {}) {
  const child = spawn(process.execPath, [resolve(dist(""), script), ...args], {
    cwd,
    env: { ...env, WORKFLOWS_DASHBOARD: "on", ...moreEnv },
  });
  const exited = once(child, "close").then(([code]) => code);
  const stop = (signal = "SIGTERM") => {
    child.kill(signal);
    return exited;
  };
  t.after(() => stop());
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
  });
  const printed = await Promise.race([once(child.stdout, "data"), exited]);
  const url = /http:\S+/.exec(printed)?.[0];
  if (!url) throw new Error(`It exited with ${printed}: ${log}`);
  return { url, pid: child.pid, port: new URL(url).port, stop, log: () => log };
}

/** Unlike fetch, sends any header as it is given. A `json` body makes it a POST. */
export async function ask(url, { json, body = JSON.stringify(json), method = body ? "POST" : "GET", headers } = {}) {
  const type = json !== undefined && { "Content-Type": "application/json" };
  const outgoing = request(url, { method, headers: { ...type, ...headers } });
  const [[response]] = await Promise.all([once(outgoing, "response"), once(outgoing.end(body), "finish")]);
  const answer = await text(response);
  const isJson = response.headers["content-type"]?.startsWith("application/json");
  return { status: response.statusCode, headers: response.headers, body: isJson ? JSON.parse(answer) : answer };
}

/** Gives the headers of a browser that has signed in. */
export async function signIn({ url }, token = "admin-token") {
  const { headers } = await ask(`${url}/sign-in`, { json: { token } });
  return { Cookie: headers["set-cookie"][0].split(";")[0] };
}

export async function openEvents(t, { url }, headers) {
  const [response] = await once(request(`${url}/api/events`, { headers }).end(), "response");
  t.after(() => response.destroy());
  assert.equal(response.statusCode, 200);
  let heard = "";
  response.on("error", () => {}).on("data", (chunk) => (heard += chunk));
  return { heard: () => heard, hasEnded: () => response.closed };
}

export const bearer = (token) => ({ Authorization: `Bearer ${token}` });
export const TOKENS = { WORKFLOWS_TOKEN: "agent-token", WORKFLOWS_ADMIN_TOKEN: "admin-token" };
