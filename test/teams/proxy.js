import { once } from "node:events";
import { connect, createServer } from "node:net";

/** Stands between the product and the test's own PostgreSQL, and breaks connections on demand. */
export async function startProxy(t, databaseUrl) {
  const url = new URL(databaseUrl);
  const target = Number(url.port);
  const links = new Set();
  const sent = [];
  let mode = "open";
  let trap;

  const server = createServer({ noDelay: true }, (client) => {
    const database = connect({ port: target, host: "127.0.0.1", noDelay: true });
    const link = { silent: mode === "silent", cut: () => [client, database].map((socket) => socket.destroy()) };
    links.add(link);
    for (const socket of [client, database]) {
      socket.on("error", () => {}).on("close", () => links.delete(link) && link.cut());
    }
    if (mode === "closed") link.cut();
    client.on("data", (bytes) => {
      if (link.silent) return;
      sent.push(bytes);
      if (trap && bytes.includes(trap.text)) [link.trap, trap] = [trap, undefined];
      database.write(bytes);
    });
    database.on("data", (bytes) => {
      if (!link.trap) return link.silent || client.write(bytes);
      // "Ready for the next query, and in no transaction": the commit is done.
      if (!bytes.includes("Z\0\0\0\x05I")) return;
      link.cut();
      link.trap.sprung();
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const cutAll = () => [...links].map((link) => link.cut());
  t.after(() => server.close() && cutAll());

  url.port = server.address().port;
  return {
    url: url.href,
    /** What clients have sent, one entry for each write. */
    sent,
    /** Lets the next statement that holds this text commit, then cuts its connection in place of the answer. */
    loseAnswerTo: (text) => new Promise((sprung) => (trap = { text, sprung })),
    close() {
      mode = "closed";
      cutAll();
    },
    /** Connections stay up and carry nothing. Those that exist by then never recover. */
    fallSilent() {
      mode = "silent";
      for (const link of links) link.silent = true;
    },
    open() {
      mode = "open";
    },
  };
}
