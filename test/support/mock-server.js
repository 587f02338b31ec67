import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { findProgram, needs } from "./programs.js";
import { scratchFolder } from "./scratch.js";

const openssl = findProgram(["openssl"]);

export const needsOpenssl = needs("OpenSSL", openssl);

/**
 * A loopback server that lasts as long as the test and records its requests.
 * What `answer` returns is sent as JSON. If it returns nothing, the response is its own to end.
 */
export async function mockServer(t, answer, certificate) {
  const requests = [];
  async function handle(incoming, response) {
    const body = await buffer(incoming);
    const { method, url, headers } = incoming;
    const json = headers["content-type"] === "application/json" ? JSON.parse(body) : undefined;
    const request = { method, url, headers, body, json };
    const reply = answer(request, response, requests.push(request));
    if (reply !== undefined) response.setHeader("content-type", "application/json").end(JSON.stringify(reply));
  }
  const tls = certificate && { key: readFileSync(certificate.key), cert: readFileSync(certificate.cert) };
  const server = (tls ? https.createServer(tls, handle) : http.createServer(handle)).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return { url: `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}`, requests };
}

/** The paths of a new key, and of a certificate that nobody trusts. */
export function selfSignedCertificate() {
  const cwd = scratchFolder();
  const args = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost -days 1";
  execFileSync(openssl, args.split(" "), { cwd, stdio: "ignore" });
  return { key: join(cwd, "key.pem"), cert: join(cwd, "cert.pem") };
}
