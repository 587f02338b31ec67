// A browser allows six connections to a host, so all tabs share this worker's one.
import { readStream } from "./stream.js";

const tabs = new BroadcastChannel("stream");
/** @type {import("./stream.js").StreamState | undefined} */
let state;

readStream((message) => {
  if ("lost" in message) state = message;
  tabs.postMessage(message);
});

addEventListener("connect", (event) => {
  if (state) /** @type {MessageEvent} */ (event).ports[0]?.postMessage(state);
});
