// One call of an agent through the Agent Client Protocol. With the protocol's SDK, it is a bundle of its own.
import { Readable } from "node:stream";
import { type AnyMessage, client, RequestError } from "@agentclientprotocol/sdk/unstable";
import { asText, type Json } from "../../base/json.ts";
import { messageOf } from "../../support/errors.ts";
import type { Call, Host } from "../start/client.ts";
import { cannotStart, causeOf, type Trouble, unanswered } from "../start/endings.ts";
import { eventReader, exitReason } from "../start/output.ts";
import type { AgentEnding, AgentRequest } from "../start/request.ts";
import type { Dialect } from "./dialect.ts";
import { Session } from "./session.ts";

/** How long it has to save the conversation and exit, once its input has ended. */
const EXIT_MS = 5000;
/** How long it has to open a conversation, which may mean starting its own MCP servers. */
const OPEN_MINUTES = 3;

export function callOf(dialect: Dialect, request: AgentRequest, host: Host): Call {
  const { name, remedy } = dialect;
  const session = new Session(dialect, request, host.watcher);
  const input = new Readable({ read() {} });
  const output = new TransformStream<AnyMessage, AnyMessage>();
  const heard = output.writable.getWriter();
  /** Once the talk is over, nobody reads. */
  const unheeded = (): void => {};
  let [isOver, hasExited] = [false, false];
  const writable = new WritableStream<AnyMessage>({
    write(message) {
      if (!isOver) input.push(`${JSON.stringify(message)}\n`);
    },
  });

  /** Undefined if the agent went before it had answered. */
  const told: Promise<AgentEnding | undefined> = client({ name: "stepgate" })
    .onNotification("session/update", ({ params }) => session.hear(params))
    .onRequest("session/request_permission", ({ params }) => session.answer(params))
    .connectWith({ readable: output.readable, writable }, (agent) => session.hold(agent))
    .catch((error): AgentEnding | undefined => {
      if (error instanceof RequestError) return unanswered(name, troubleOf(error), remedy);
      return hasExited ? undefined : { kind: "failed", reason: `${name} broke the protocol: ${messageOf(error)}` };
    });
  const silence = `${name} opened no conversation in ${OPEN_MINUTES} minutes. It may be waiting for a sign-in, or lack the argument that makes it speak the Agent Client Protocol.`;
  const opening = setTimeout(() => session.isOpen || host.end(cannotStart(silence)), OPEN_MINUTES * 60_000).unref();
  void told.then((ending) => {
    clearTimeout(opening);
    isOver = true;
    input.push(null);
    if (ending) setTimeout(() => host.end(ending), EXIT_MS).unref();
  });

  return {
    args: [...dialect.args, ...(request.profile.args ?? [])],
    env: dialect.env,
    input,
    // The SDK's own reader would answer a banner with an error, and take a log's line with an `id` for a response.
    read: eventReader<AnyMessage>((message) => {
      if (message.jsonrpc === "2.0") heard.write(message).catch(unheeded);
    }),
    facts: () => session.facts,
    hasAnswered: () => session.hasAnswered,
    async ending(exitCode, errors) {
      hasExited = true;
      heard.close().catch(unheeded);
      return (await told) ?? { kind: "failed", reason: exitReason(name, exitCode, errors) };
    },
  };
}

/** Some agents give the HTTP status of their model's service as the code. */
function troubleOf({ code, message, data }: RequestError): Trouble {
  const said = data === undefined || data === null ? message : `${message} ${asText(data as Json)}`;
  return { said, cause: code === RequestError.authRequired().code ? "sign_in" : causeOf(code) };
}
