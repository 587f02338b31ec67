// JSON between a client and a child. Within the gateway, an integer that a double would round is held as marked text.
import { randomUUID } from "node:crypto";
import type { Json } from "../../base/json.ts";
import { parseMarking } from "../../base/parse-json.ts";

const MARK = randomUUID();
const MARKED = new RegExp(`(?<=[:,[])"${MARK}(-?\\d+)"`, "g");

/** Gives undefined if the text is not JSON. */
export function fromWire(text: string): Json | undefined {
  return parseMarking(MARK, text);
}

export function toWire(message: object): string {
  const json = JSON.stringify(message);
  return json.includes(MARK) ? json.replace(MARKED, "$1") : json;
}
