const RECONNECT_MS = 1000;
/** The server sends a comment every two seconds. One that is suspended keeps its connections open, and sends nothing. */
const LONGEST_SILENCE_MS = 7000;

/**
 * @typedef {"closed" | "ended" | "silent" | "signedOut"} Loss  It has `ended` if the server said so before it went.
 * @typedef {{ lost: Loss | false }} StreamState
 * @typedef {StreamState | RunNews} StreamMessage
 */

/**
 * Reads the server's events for ever. An EventSource would hide both the comments and the status.
 * @param {(message: StreamMessage) => void} tell
 */
export async function readStream(tell) {
  const watchdog = new AbortController();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  const expectMore = () => {
    clearTimeout(timer);
    timer = setTimeout(() => watchdog.abort(), LONGEST_SILENCE_MS);
  };
  expectMore();
  const lost = await listen(tell, watchdog.signal, expectMore).catch(() =>
    watchdog.signal.aborted ? "silent" : "closed",
  );
  clearTimeout(timer);
  watchdog.abort();
  tell({ lost });
  setTimeout(() => readStream(tell), RECONNECT_MS);
}

/**
 * @param {(message: StreamMessage) => void} tell
 * @param {AbortSignal} signal
 * @param {() => void} onHeard
 * @returns {Promise<Loss>}
 */
async function listen(tell, signal, onHeard) {
  const { ok, status, body } = await fetch("/api/events", { signal, cache: "no-store" });
  if (!ok || !body) return status === 401 ? "signedOut" : "closed";
  tell({ lost: false });
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let unfinished = ""; ; ) {
    const { done, value } = await reader.read();
    if (done) return "closed";
    onHeard();
    const lines = (unfinished + value).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data:")) tell(JSON.parse(line.slice("data:".length)));
    if (lines.includes(": ended")) return "ended";
  }
}
