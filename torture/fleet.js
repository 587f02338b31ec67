// The server processes, and the ways of hurting them.
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { connectStdio } from "../bench/rpc.js";
import { dist } from "../test/support/server.js";

export class Fleet {
  /** The servers that can be called. */
  up = [];
  /** The pids of those that ended without being told to. */
  crashes = [];
  #project;
  #unhurt = new Set();

  constructor(project) {
    this.#project = project;
  }

  /** The servers to which nothing is being done. */
  get unhurt() {
    return [...this.#unhurt];
  }

  async add() {
    const server = await connectStdio(dist("server.js"), this.#project);
    this.up.push(server);
    this.#unhurt.add(server);
    server.exited.then(() => this.#drop(server) && this.crashes.push(server.pid));
  }

  async kill(server, signal = "SIGKILL") {
    this.#drop(server);
    server.signal(signal);
    await server.exited;
    await this.add();
  }

  pause(server, ms) {
    return this.#hurt(
      server,
      ms,
      () => server.signal("SIGSTOP"),
      () => server.signal("SIGCONT"),
    );
  }

  /** To this one process, every file is full at `bytes`. A write that crosses that point is torn. */
  starve(server, ms, bytes) {
    const limit = (size) => () => execFileSync("prlimit", [`--pid=${server.pid}`, `--fsize=${size}:`]);
    return this.#hurt(server, ms, limit(bytes), limit("unlimited"));
  }

  close() {
    return Promise.all([...this.up].map((server) => this.#drop(server) && server.close()));
  }

  async #hurt(server, ms, begin, end) {
    this.#unhurt.delete(server);
    begin();
    await sleep(ms);
    if (!this.up.includes(server)) return;
    end();
    this.#unhurt.add(server);
  }

  #drop(server) {
    const wasUp = this.up.includes(server);
    this.up = this.up.filter((other) => other !== server);
    this.#unhurt.delete(server);
    return wasUp;
  }
}
