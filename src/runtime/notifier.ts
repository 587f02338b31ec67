// Tells a person, through the notifications that this process has claimed. No run waits for it.

import { setTimeout as sleep } from "node:timers/promises";
import { tail } from "../base/text.ts";
import { type Channel, type Notification, notificationsOf } from "../engine/notifications.ts";
import type { Run } from "../engine/run.ts";
import { runCommand } from "../process/command.ts";
import { messageOf } from "../support/errors.ts";
import type { Settings } from "../support/settings.ts";
import { messageFor } from "../view/notification.ts";
import type { Runs } from "./runs.ts";
import type { Surroundings } from "./work/assignment.ts";
import { blockEnvironment } from "./work/command-env.ts";

/** The pauses double from a second, so the last try comes over an hour after the first. */
const MOST_TRIES = 13;
const SEND_SECONDS = 30;
/** How long an exit waits for notifications. Another process sends those that are left. */
const LAST_CHANCE_MS = 5000;

export class Notifier {
  /** It has no final slash. */
  dashboardUrl: () => string | undefined = () => undefined;
  readonly #surroundings: Surroundings;
  readonly #runs: Runs;
  readonly #sending = new Set<Promise<void>>();
  readonly #closing = new AbortController();

  constructor(surroundings: Surroundings, runs: Runs) {
    this.#surroundings = surroundings;
    this.#runs = runs;
  }

  start(run: Run, key: string): void {
    const notification = notificationsOf(run).find((each) => each.key === key);
    if (!notification) return;
    const sending = this.#send(run, notification)
      .catch((error) => void (this.#closing.signal.aborted || this.#surroundings.log.warn(messageOf(error))))
      .finally(() => this.#sending.delete(sending));
    this.#sending.add(sending);
  }

  async close(): Promise<void> {
    const timer = setTimeout(() => this.#closing.abort(), LAST_CHANCE_MS);
    await Promise.all(this.#sending);
    clearTimeout(timer);
  }

  async #send(run: Run, notification: Notification): Promise<void> {
    const { settings, store, log } = this.#surroundings;
    const [{ key, channel }, { signal }] = [notification, this.#closing];
    const { host, port } = settings.http;
    const dashboard = this.dashboardUrl() ?? `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
    const message = JSON.stringify(messageFor(run, notification, `${dashboard}/#/runs/${run.id}`));
    for (let tries = 1; ; tries++) {
      const reason = await deliver(channel, message, settings, signal).then(() => undefined, messageOf);
      if (reason) signal.throwIfAborted();
      if (reason && tries === 1)
        log.warn(`The notification of ${run.id} was not delivered, and is tried again: ${reason}`);
      if (!reason || tries === MOST_TRIES)
        return void (await this.#runs.submit(run.id, { type: "endNotification", key, reason }));
      await sleep(1000 * 2 ** (tries - 1), undefined, { signal });
      const now = await store.load(run.id).catch(() => run);
      if (!now || !notificationsOf(now).some((each) => each.key === key)) return;
    }
  }
}

async function deliver(channel: Channel, message: string, settings: Settings, signal: AbortSignal): Promise<void> {
  const { url = "", command = "" } = settings.notify;
  if (channel === "url") {
    const { httpRequest, isSuccess } = await import("../support/http-request.ts");
    const headers = { "content-type": "application/json" };
    const request = { url, method: "POST", headers, body: message, timeoutSeconds: SEND_SECONDS, signal };
    const response = await httpRequest({ ...request, env: settings.env }).catch((error) => {
      // The path of a webhook is its password.
      const { origin, pathname } = new URL(url);
      throw new Error(messageOf(error).replaceAll(origin + pathname, origin));
    });
    if (!isSuccess(response)) throw new Error(`WORKFLOWS_NOTIFY_URL answered ${response.status}.`);
    return;
  }
  let complaint = "";
  const { exitCode, timedOut } = await runCommand(command, {
    cwd: settings.cwd,
    env: blockEnvironment(settings),
    input: `${message}\n`,
    timeoutMs: SEND_SECONDS * 1000,
    signal,
    onOutput(chunk) {
      complaint = tail(complaint + chunk, 500);
    },
  });
  if (exitCode !== 0)
    throw new Error(
      `WORKFLOWS_NOTIFY_COMMAND ${timedOut ? "timed out" : `exited with ${exitCode}`}. ${complaint}`.trim(),
    );
}
