import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { createServer } from "node:https";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { findProgram, needs } from "../support/programs.js";
import { scratchFolder } from "../support/scratch.js";

const openssl = findProgram(["openssl"]);

export const needsOpenSsl = needs("OpenSSL", openssl);

/** A proxy that does TLS under a name that browsers take for loopback. `forwardTo` gives it the URL behind it. */
export async function startTlsProxy(t, { keepsHost }) {
  const cwd = scratchFolder();
  const command = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=gate.localhost -keyout key -out cert";
  execFileSync(openssl, command.split(" "), { cwd, stdio: "ignore" });
  const [key, cert] = ["key", "cert"].map((file) => readFileSync(join(cwd, file)));
  let target;
  const server = createServer({ key, cert }, (incoming, outgoing) => {
    const headers = { ...incoming.headers, ...(!keepsHost && { host: new URL(target).host }) };
    const forwarded = request(target + incoming.url, { method: incoming.method, headers }, (answer) =>
      pipeline(answer, outgoing.writeHead(answer.statusCode, answer.headers), () => {}),
    );
    incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const host = `gate.localhost:${server.address().port}`;
  return { host, url: `https://${host}`, forwardTo: (url) => (target = url) };
}
