import { redraw } from "../lib/redraw.js";
import { get } from "./api.js";
import { readStream } from "./stream.js";

/** @type {import("./stream.js").StreamState} */
export const connection = { lost: false };

/**
 * The process that served this page carried the run too, and has gone. No server is left to say so.
 * @param {RunCard} run
 */
export function wentWithServer({ carried_here }) {
  return carried_here === true && (connection.lost === "closed" || connection.lost === "ended");
}

/**
 * `catchUp` is called each time that the stream opens, since nothing that happened before then is sent on it.
 * @param {{ hear(news: RunNews): void, catchUp(): void }} listener
 */
export function connect({ hear, catchUp }) {
  /** @param {import("./stream.js").StreamMessage} message */
  const receive = (message) => {
    if ("lost" in message) noteState(message);
    else hear(message);
  };
  /** @param {import("./stream.js").StreamState} state */
  const noteState = ({ lost }) => {
    // After "ended", every try to reconnect gives "closed", which must not replace it.
    if (lost !== "closed" || connection.lost !== "ended") connection.lost = lost;
    // The worker may have been refused before this tab signed in. A request finds out, and leads to the sign-in page if need be.
    if (lost === "signedOut") get("", { limit: 1 }).catch(() => {});
    if (!lost) catchUp();
    redraw();
  };
  if (!("SharedWorker" in globalThis)) return void readStream(receive);
  new BroadcastChannel("stream").onmessage = ({ data }) => receive(data);
  new SharedWorker("/data/stream-worker.js", { type: "module" }).port.onmessage = ({ data }) => receive(data);
}
