// Reading what an agent's program prints.
import { isJsonObject } from "../../base/json.ts";
import { parseJson } from "../../base/parse-json.ts";
import { tail } from "../../base/text.ts";

/** Well over the largest report, which a client may print twice in one line. */
const LONGEST_LINE = 16 * 1024 * 1024;
const SHOWN_ERRORS = 2000;

/** Calls back with each line that holds a JSON object. A line ends only at \n, and one that is too long is passed over. */
export function eventReader<Event>(onEvent: (event: Event) => void): (chunk: string) => void {
  let line: string | undefined = "";
  return (chunk) => {
    for (const [index, piece] of chunk.split("\n").entries()) {
      if (index > 0) {
        const event = parseJson(line ?? "");
        line = "";
        if (isJsonObject(event)) onEvent(event as Event);
      }
      line = line === undefined || line.length + piece.length > LONGEST_LINE ? undefined : line + piece;
    }
  };
}

/** The end of each stream is kept, so that a long one does not crowd out another. */
export function exitReason(who: string, exitCode: number, ...streams: string[]): string {
  const how =
    exitCode === 0
      ? "exited without a reply"
      : exitCode < 0
        ? `was ended by signal ${-exitCode}`
        : `exited with code ${exitCode}`;
  const said = streams.flatMap((text) => tail(text.trim(), SHOWN_ERRORS) || []).join("\n");
  return said ? `${who} ${how}: ${said}` : `${who} ${how}.`;
}

/** What a conversation has cost since `before`. A total that has fallen was begun again. */
export function growthOf(usd: number, before: number): number {
  const growth = usd < before - 1e-6 ? usd : Math.max(0, usd - before);
  return Number(growth.toFixed(8));
}
