import { redraw } from "../lib/redraw.js";
import { get } from "./api.js";
import { readStream } from "./stream.js";

export const connection = { lost: false };

/**
 * `catchUp` is called each time that the stream opens, since nothing that happened before then is sent on it.
 * @param {{ hear(news: RunNews): void, catchUp(): void }} listener
 */
export function connect({ hear, catchUp }) {
  /** @param {import("./stream.js").StreamMessage} message */
  const receive = (message) => {
    if (!("connected" in message)) return hear(message);
    connection.lost = !message.connected;
    // A stream does not say why it failed. If the sign-in has expired, this request finds out.
    if (connection.lost) get("", { limit: 1 }).catch(() => {});
    else catchUp();
    redraw();
  };
  if (!("SharedWorker" in globalThis)) return readStream(receive);
  new BroadcastChannel("stream").onmessage = ({ data }) => receive(data);
  new SharedWorker("/data/stream-worker.js", { type: "module" }).port.onmessage = ({ data }) => receive(data);
}
