import { type JSONRPCNotification, type Result, SUPPORTED_PROTOCOL_VERSIONS } from "@modelcontextprotocol/sdk/types.js";
import { isJsonObject } from "../../base/json.ts";
import { clip, quote } from "../../base/text.ts";
import { untilAborted, withDeadline } from "../../support/deadline.ts";
import { messageOf } from "../../support/errors.ts";
import type { Log } from "../../support/log.ts";
import type { Call, Peer } from "./call.ts";
import { Instance } from "./instance.ts";
import { failure, RPC } from "./rpc.ts";
import type { Source } from "./source.ts";
import { Watchdog } from "./watchdog.ts";
import { toWire } from "./wire.ts";

/** Enough for `npx` to fetch a package. */
const START_SECONDS = 120;
const LOGGED_CHARACTERS = 2000;

/** How long a child may go unused, and how long it may keep calls waiting without a word. */
export interface ChildLimits {
  idleSeconds: number;
  frozenSeconds: number;
}

interface Running {
  instance: Instance;
  greeting: Promise<Result>;
  isReady: boolean;
  idle?: NodeJS.Timeout;
  watchdog?: Watchdog;
}

/** A server as its clients see it: always there, and theirs alone. Behind it one instance comes and goes. */
export class SharedServer {
  readonly name: string;
  readonly #source: Source;
  readonly #log: Log;
  readonly #limits: ChildLimits;
  readonly #sessions = new Set<Peer>();
  #running: Running | undefined;
  #stopping: Promise<unknown> = Promise.resolve();

  constructor(name: string, source: Source, log: Log, limits: ChildLimits) {
    this.name = name;
    this.#source = source;
    this.#log = log;
    this.#limits = limits;
  }

  get isChild(): boolean {
    return this.#source.isChild;
  }

  get isLoaded(): boolean {
    return this.#running?.isReady ?? false;
  }

  get isUnresponsive(): boolean {
    return this.#running?.watchdog?.isAlarmed ?? false;
  }

  join(session: Peer): void {
    this.#sessions.add(session);
  }

  leave(session: Peer): void {
    this.#sessions.delete(session);
    for (const uri of session.subscriptions)
      if (!this.#isSubscribed(uri)) void this.#running?.instance.request("resources/unsubscribe", { uri });
  }

  async serve(call: Call): Promise<void> {
    this.#running ??= this.#start();
    const { instance, greeting } = this.#running;
    try {
      const hello = await greeting;
      if (!call.isOpen) return;
      if (call.request.method === "initialize") call.answer({ result: greet(call, hello) });
      else if (!this.#answerHere(call)) instance.forward(call);
    } catch (error) {
      call.reply.status = 503;
      call.answer(failure(RPC.unavailable, messageOf(error)));
    }
  }

  /** Puts off the stopping of an idle child. */
  touch(): void {
    this.#running?.idle?.refresh();
  }

  async stop(): Promise<void> {
    const running = this.#running;
    this.#running = undefined;
    clearTimeout(running?.idle);
    running?.watchdog?.stop();
    const closing = running?.instance.close().catch((error) => this.#log.warn(messageOf(error)));
    this.#stopping = Promise.allSettled([this.#stopping, closing]).then(() => {});
    await this.#stopping;
  }

  #start(): Running {
    const name = quote(this.name);
    const instance = new Instance(name, {
      onNotification: (message) => this.#spread(message),
      onEnd: (reason) => {
        if (this.#running !== running || !running.isReady) return;
        this.#log.warn(`The server ${name} ${reason}`);
        void this.stop();
      },
    });
    const greeting = withDeadline({ seconds: START_SECONDS, subject: "It" }, (signal) =>
      untilAborted(instance.start(this.#source), signal),
    ).then(
      (hello) => {
        this.#settleIn(running);
        return hello;
      },
      (error) => {
        if (this.#running === running) void this.stop();
        const message = `${name} could not be started. ${messageOf(error)}`;
        this.#log.warn(message);
        throw new Error(message);
      },
    );
    const running: Running = { instance, greeting, isReady: false };
    return running;
  }

  #settleIn(running: Running): void {
    running.isReady = true;
    const subscribed = (): string[] => [...this.#sessions].flatMap(({ subscriptions }) => [...subscriptions]);
    for (const uri of new Set(subscribed())) void running.instance.request("resources/subscribe", { uri });
    if (!this.#source.isChild || this.#running !== running) return;
    const check = (): void => void (running.instance.isIdle && subscribed().length === 0 ? this.stop() : this.touch());
    running.idle = setTimeout(check, this.#limits.idleSeconds * 1000).unref();
    running.watchdog = new Watchdog(running.instance, this.#limits.frozenSeconds);
  }

  /** Keeps each session's own log level and subscriptions. Gives false if the server must still be asked. */
  #answerHere(call: Call): boolean {
    const { session, request } = call;
    const { method, params = {} } = request;
    const uri = String(params.uri);
    if (method === "resources/subscribe") session.subscriptions.add(uri);
    if (method === "resources/unsubscribe") session.subscriptions.delete(uri);
    if (method === "logging/setLevel") session.logLevel = String(params.level);

    if (method === "logging/setLevel" || (method === "resources/unsubscribe" && this.#isSubscribed(uri)))
      call.answer({ result: {} });
    // A shared instance would list and hand out every client's tasks.
    else if (method.startsWith("tasks/") || params.task)
      call.answer(failure(RPC.methodNotFound, "The gateway does not support tasks."));
    return !call.isOpen;
  }

  #isSubscribed(uri: string): boolean {
    return [...this.#sessions].some(({ subscriptions }) => subscriptions.has(uri));
  }

  #spread(message: JSONRPCNotification): void {
    const { method, params } = message;
    if (method.endsWith("/list_changed")) {
      for (const session of this.#sessions) session.notify(message);
    } else if (method === "notifications/resources/updated") {
      for (const session of this.#sessions) if (follows(session, String(params?.uri))) session.notify(message);
    } else this.#log.debug(`${this.name}: ${clip(toWire(message), LOGGED_CHARACTERS)}`);
  }
}

/** An update may name a part of the resource that was subscribed to. */
function follows({ subscriptions }: Peer, uri: string): boolean {
  return [...subscriptions].some((whole) => uri === whole || uri.startsWith(whole.replace(/\/?$/, "/")));
}

function greet({ request: { params }, session }: Call, hello: Result): Result {
  session.clientInfo = params?.clientInfo ?? {};
  session.capabilities = Object.keys(params?.capabilities ?? {});
  const { tasks: _, ...capabilities } = isJsonObject(hello.capabilities) ? hello.capabilities : {};
  const [asked, offered] = [String(params?.protocolVersion), String(hello.protocolVersion)];
  // Versions are dates, so they sort as text.
  const protocolVersion = SUPPORTED_PROTOCOL_VERSIONS.includes(asked) && asked < offered ? asked : offered;
  return { ...hello, capabilities, protocolVersion };
}
