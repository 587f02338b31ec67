const RECONNECT_MS = 1000;

/** @typedef {{ connected: boolean } | RunNews} StreamMessage */

/**
 * Reads the server's events for ever. An EventSource gives up after an HTTP error, so it is replaced instead.
 * @param {(message: StreamMessage) => void} tell
 */
export function readStream(tell) {
  const source = new EventSource("/api/events");
  source.onopen = () => tell({ connected: true });
  source.onmessage = ({ data }) => tell(JSON.parse(data));
  source.onerror = () => {
    source.close();
    tell({ connected: false });
    setTimeout(() => readStream(tell), RECONNECT_MS);
  };
}
