import { fail, mention } from "../errors.ts";
import { rewrite, spendItems, spendText } from "../limits.ts";
import { ascii } from "../print.ts";
import { Opaque } from "../values.ts";

const ENCODINGS = new Map<string, { name: BufferEncoding; beyond: RegExp }>([
  ["utf8", { name: "utf8", beyond: /\p{Cs}/gu }],
  ["ascii", { name: "latin1", beyond: /\P{ASCII}/gu }],
  ["latin1", { name: "latin1", beyond: /[\u{100}-\u{10ffff}]/gu }],
]);
const STAND_INS = new Map([
  ["ignore", ""],
  ["replace", "?"],
]);

/** Python's `text.encode()`: bytes that can be counted, printed, shown as hex and decoded again. */
export function encode(text: string, encoding: string, errors: string): Opaque {
  const { name, beyond } =
    ENCODINGS.get(encoding.toLowerCase().replace(/[-_]/g, "")) ?? fail(`there is no encoding ${mention(encoding)}`);
  const kept = rewrite(text, beyond, () => STAND_INS.get(errors) ?? fail(`the text is not ${encoding}`));
  const bytes = Buffer.from(kept, name);
  const methods = new Map([
    ["decode", () => kept],
    ["hex", () => bytes.toString("hex")],
  ]);
  // The memory limit reads the heap and misses Buffers, so they are counted as work.
  spendText(bytes.length);
  return new Opaque("bytes", {
    attribute(method) {
      const call = methods.get(method);
      spendText(bytes.length);
      return call && new Opaque("method", { call });
    },
    items() {
      spendItems(bytes.length);
      return Array.from(bytes, BigInt);
    },
    text: () => `b${ascii(bytes.toString("latin1"))}`,
  });
}
