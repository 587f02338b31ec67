// Just enough of an MCP client for doctor. The SDK's would split the chunk that the server starts from.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { isJsonObject, type JsonObject } from "../base/json.ts";
import { parseJson } from "../base/parse-json.ts";
import { withDeadline } from "../support/deadline.ts";
import { linesIn } from "../support/lines.ts";
import { VERSION } from "../support/package.ts";

const ANSWER_SECONDS = 20;
const EXIT_MS = 2000;
const KEPT_LOG = 1500;

export class StdioClient {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #answers = new EventEmitter();
  readonly #gone = new AbortController();
  readonly #exited: Promise<unknown>;
  #requests = 0;

  constructor(command: string, args: string[], options: { cwd: string; env: NodeJS.ProcessEnv }) {
    const child = spawn(command, args, options);
    let log = "";
    child.stderr.setEncoding("utf8").on("data", (text) => {
      log = (log + text).slice(-KEPT_LOG);
    });
    child.stdin.on("error", () => {}); // Its exit says more.
    child.on("close", (code, signal) => this.#gone.abort(new Error(`It ended with ${code ?? signal}. ${log}`.trim())));
    this.#child = child;
    this.#readAnswers().catch((error) => this.#gone.abort(error));
    this.#exited = once(child, "exit").catch((error) => this.#gone.abort(error));
  }

  async connect(): Promise<void> {
    const clientInfo = { name: "stepgate", version: VERSION };
    await this.#request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
    this.#send({ method: "notifications/initialized" });
  }

  async countTools(): Promise<number> {
    return (await this.#request<{ tools: unknown[] }>("tools/list", {})).tools.length;
  }

  /** Gives the structured reply, which is what a model is shown. */
  async call<Reply>(name: string, args: JsonObject): Promise<Reply> {
    return (await this.#request<{ structuredContent: Reply }>("tools/call", { name, arguments: args }))
      .structuredContent;
  }

  async close(): Promise<void> {
    this.#child.stdin.end();
    const timer = setTimeout(() => this.kill(), EXIT_MS);
    await this.#exited;
    clearTimeout(timer);
    // A wrapper's own child may still hold the pipes.
    for (const pipe of [this.#child.stdout, this.#child.stderr]) pipe.destroy();
  }

  async kill(): Promise<void> {
    this.#child.kill("SIGKILL");
    await this.#exited;
  }

  async #readAnswers(): Promise<void> {
    for await (const line of linesIn(this.#child.stdout.setEncoding("utf8"))) {
      const message = parseJson(line);
      if (isJsonObject(message)) this.#answers.emit(`#${message.id}`, message);
    }
  }

  #request<Value>(method: string, params: JsonObject): Promise<Value> {
    const id = ++this.#requests;
    return withDeadline({ seconds: ANSWER_SECONDS, subject: method, outer: this.#gone.signal }, async (signal) => {
      this.#send({ id, method, params });
      const [{ result, error }] = await once(this.#answers, `#${id}`, { signal });
      if (error) throw new Error(error.message);
      return result;
    });
  }

  #send(message: JsonObject): void {
    this.#child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }
}
