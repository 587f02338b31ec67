// The gateway against what it replaces: the same module, as plain JavaScript, started as a stdio process.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { transformSync } from "esbuild";
import { compare, fromRoot, median, report, residentMb, sandbox, timed } from "./harness.js";
import { connectStdio, HELLO } from "./rpc.js";

const NAMES = Array.from({ length: 10 }, (_, index) => `notes${index}`);
const LIST = { name: "list_notes", arguments: {} };
const ROUNDS = 7;

const place = sandbox();
const source = readFileSync(fromRoot("examples/mcps/notes.mcp.ts"), "utf8");
const stdioScript = join(place.cwd, "stdio.mjs");
mkdirSync(join(place.cwd, "mcps"));
symlinkSync(fromRoot("node_modules"), join(place.cwd, "node_modules"), "junction");
for (const name of NAMES) writeFileSync(join(place.cwd, "mcps", `${name}.mcp.ts`), source);
writeFileSync(
  stdioScript,
  `${transformSync(source, { loader: "ts" }).code}
  import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
  await server.connect(new StdioServerTransport());`,
);

/** Makes a process print its live heap when signalled. Resident memory also counts garbage, so it would hide a leak. */
const HEAP_PROBE = `data:text/javascript,process.on("SIGUSR2", () => console.log((gc(), process.memoryUsage().heapUsed)))`;

async function startGateway() {
  const options = { ...place, stdio: ["ignore", "pipe", "inherit"] };
  const args = ["--expose-gc", "--import", HEAP_PROBE, fromRoot("dist/cli.js"), "serve", "--port", "0"];
  const child = spawn(process.execPath, args, options);
  const [url] = /http:\S+/.exec(await once(child.stdout, "data"));
  const heapMb = async () => child.kill("SIGUSR2") && Number(String(await once(child.stdout, "data"))) / 2 ** 20;
  return { url, pid: child.pid, heapMb, stop: () => child.kill() && once(child, "close") };
}

/** Shakes hands on a connection of its own. Like most clients, it leaves without ending its session. */
async function connectHttp(gateway, name) {
  const agent = new Agent({ keepAlive: true });
  const headers = { "Content-Type": "application/json", Accept: "application/json, text/event-stream" };
  const open = async (method, body) =>
    (await once(request(`${gateway.url}/mcp/${name}`, { method, agent, headers }).end(body), "response"))[0];
  async function send(message) {
    const response = await open("POST", JSON.stringify({ jsonrpc: "2.0", ...message }));
    const answer = await text(response);
    if (message.id && !JSON.parse(answer).result) throw new Error(answer);
    return response.headers;
  }
  headers["Mcp-Session-Id"] = (await send({ id: 1, method: "initialize", params: HELLO }))["mcp-session-id"];
  await send({ method: "notifications/initialized" });
  return {
    call: () => send({ id: 2, method: "tools/call", params: LIST }),
    listen: async () => (await open("GET")).on("error", () => {}),
    leave: () => agent.destroy(),
  };
}

async function visit(gateway, name, { listens } = {}) {
  const client = await connectHttp(gateway, name);
  if (listens) await client.listen();
  await client.call();
  client.leave();
}

async function startProcess() {
  const server = await connectStdio(stdioScript, place);
  await server.request("tools/call", LIST);
  return server;
}

const compiler = await startGateway();
for (const name of NAMES) await visit(compiler, name);
await compiler.stop();

const [perProcess, first, later, processMb, gatewayMb] = [[], [], [], [], []];
for (let round = 0; round < ROUNDS; round++) {
  let server;
  perProcess.push(await timed(async () => (server = await startProcess())));
  processMb.push(residentMb(server.pid));
  await server.close();

  const fresh = await startGateway();
  for (const name of NAMES) (name === NAMES[0] ? first : later).push(await timed(() => visit(fresh, name)));
  gatewayMb.push(residentMb(fresh.pid));
  await fresh.stop();
}

const gateway = await startGateway();
const client = await connectHttp(gateway, NAMES[0]);
const [warm] = await compare(2000, client.call);
client.leave();

const value = median(perProcess);
report("A process per call / a warm call", { value, floor: warm, atLeast: 200 });
report("A process per call / the first module's first call", { value, floor: median(first), atLeast: 3 });
report("A process per call / another module's first call", { value, floor: median(later), atLeast: 3 });
report("Memory of ten modules / of ten processes", {
  value: median(gatewayMb),
  floor: NAMES.length * median(processMb),
  unit: "MB",
  atMost: 0.25,
});

async function comeAndGo(clients) {
  const lane = async () => {
    for (let count = 0; count < clients / 10; count++) await visit(gateway, NAMES[0], { listens: true });
  };
  await Promise.all(Array.from({ length: 10 }, lane));
  return gateway.heapMb();
}
// The first visitors fill the table of sessions.
const floor = await comeAndGo(2000);
report("Live heap after 10,000 more connections / before", {
  value: await comeAndGo(10_000),
  floor,
  unit: "MB",
  atMost: 1.1,
});
report("Resident memory after them", { value: residentMb(gateway.pid), unit: "MB" });
await gateway.stop();
