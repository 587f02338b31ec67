import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { connect, createServer as createTcpServer } from "node:net";
import { test } from "node:test";
import { httpCall } from "../../src/blocks/http-call.ts";
import { llmCall } from "../../src/blocks/llm-call.ts";
import { proxyFor } from "../../src/support/proxy.ts";
import { blockBench } from "../support/blocks.js";
import { mockServer, needsOpenssl, selfSignedCertificate } from "../support/mock-server.js";
import { completion } from "../support/models.js";
import { freePort } from "../support/ports.js";

test("plain HTTP goes to the proxy with its login, and loopback stays direct", async (t) => {
  const proxy = await mockServer(t, () => completion("Proxied"));
  const local = await mockServer(t, () => completion("Direct"));
  const bench = blockBench({ env: { HTTP_PROXY: proxy.url.replace("//", "//me:p%40ss@") } });
  const ask = async (api_url) =>
    (await bench.run(llmCall, { provider: "openai", api_url, prompt: "Hi" })).outputs.response.content;
  assert.deepEqual([await ask("http://models.invalid/v1"), await ask(local.url)], ["Proxied", "Direct"]);
  assert.deepEqual(
    proxy.requests.map(({ url, headers }) => [url, headers["proxy-authorization"]]),
    [["http://models.invalid/v1/chat/completions", `Basic ${btoa("me:p@ss")}`]],
  );
});

test("HTTPS goes through a tunnel, and the certificate is still checked", needsOpenssl, async (t) => {
  const site = await mockServer(t, () => ({ ok: 1 }), selfSignedCertificate());
  const asked = new Set();
  const proxy = createServer().on("connect", ({ url }, socket) => {
    asked.add(url);
    const onward = connect(new URL(site.url).port, "127.0.0.1");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    for (const end of [socket, onward]) t.after(() => end.destroy());
    socket
      .on("error", () => {})
      .pipe(onward.on("error", () => {}))
      .pipe(socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => void proxy.close());
  const bench = blockBench({ env: { https_proxy: `127.0.0.1:${proxy.address().port}` } });
  const call = (verify_ssl) => bench.run(httpCall, { url: "https://site.invalid/", verify_ssl });
  assert.match((await call(true)).failure, /self.signed/);
  assert.deepEqual((await call(false)).outputs.response_json, { ok: 1 });
  assert.deepEqual([...asked], ["site.invalid:443"]);
});

test("a proxy that refuses, or hangs up, fails the call after one try", async (t) => {
  const answers = ["HTTP/1.1 403 No\r\n\r\n", "HTTP/1.1 407 Log in\r\ncontent-length: 0\r\n\r\n", ""];
  for (const [answer, url, expected] of [
    [answers[0], "https://site.invalid/", /through the proxy.*403/],
    [answers[1], "https://site.invalid/", /through the proxy.*407/],
    [answers[1], "http://site.invalid/", /407/],
    [answers[2], "https://site.invalid/", /through the proxy.*closed/],
    [answers[2], "http://site.invalid/", /through the proxy.*closed/],
  ]) {
    let tries = 0;
    const proxy = createTcpServer((socket) =>
      socket.on("error", () => {}).once("data", () => ++tries && socket.end(answer)),
    );
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    t.after(() => void proxy.close());
    const address = `127.0.0.1:${proxy.address().port}`;
    const bench = blockBench({ env: { HTTP_PROXY: address, HTTPS_PROXY: address } });
    assert.match((await bench.run(httpCall, { url, timeout: 5 })).failure, expected);
    assert.equal(tries, 1);
  }
});

test("a proxy that cannot be used is named, without its password", async () => {
  const host = `127.0.0.1:${await freePort()}`;
  const failureWith = async (HTTP_PROXY) =>
    (await blockBench({ env: { HTTP_PROXY } }).run(httpCall, { url: "http://site.invalid/" })).failure;
  const failures = [await failureWith(`http://me:hunter2@${host}`), await failureWith(`socks5://me:hunter2@${host}`)];
  assert.match(failures[0], new RegExp(`through the proxy ${host}: .*ECONNREFUSED`));
  assert.match(failures[1], /HTTP_PROXY is not an http.*add site.invalid to NO_PROXY/);
  assert.doesNotMatch(failures.join(), /hunter2/);
});

test("NO_PROXY covers hosts with those under them, ports, addresses and ranges", () => {
  const NO_PROXY = "Example.com, .corp.test,*.lab.test api.test:8443,10.0.0.0/8,[fd00::1]:443,192.0.2.1/99,";
  const isDirect = (host, env) => !proxyFor(new URL(`https://${host}`), { HTTPS_PROXY: "proxy:1", NO_PROXY, ...env });
  const direct = "example.com a.example.com corp.test a.lab.test api.test:8443 10.1.2.3 [fd00::1]".split(" ");
  const loopback = "localhost localhost. a.localhost 127.0.0.2 [::1] [::ffff:127.0.0.1]".split(" ");
  const proxied = "notexample.com api.test 11.0.0.1 192.0.2.1 [fd00::1]:8443 localhost.test".split(" ");
  assert.deepEqual(
    [...direct, ...loopback, ...proxied].filter((host) => !isDirect(host)),
    proxied,
  );
  assert.equal(isDirect("api.test", { no_proxy: "*" }), true);
  assert.equal(isDirect("api.test", { HTTPS_PROXY: "", HTTP_PROXY: "proxy:1" }), true);
});
