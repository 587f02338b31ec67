// What a client leaves unread piles up in this process, so clients that have stopped reading share one allowance.
import type { ServerResponse } from "node:http";

export const UNREAD_BYTES = 32 * 1024 * 1024;
const STALL_MS = 3000;

const stalled = new Set<ServerResponse>();

/** A socket does not time out while a write makes progress, so a reader that is merely slow is left alone. */
export function dropIfUnread(response: ServerResponse): void {
  response.on("close", () => stalled.delete(response));
  response.setTimeout(STALL_MS, () => {
    if (response.writableLength === 0) return;
    stalled.add(response);
    if ([...stalled].reduce((sum, { writableLength }) => sum + writableLength, 0) > UNREAD_BYTES) drop(response);
  });
}

export function drop(response: ServerResponse): void {
  stalled.delete(response);
  response.destroy(new Error("A client stopped reading its answer, and was dropped."));
}
