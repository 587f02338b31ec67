import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { test } from "node:test";
import { linesIn } from "../../src/support/lines.ts";

const read = (chunks, longest) => Readable.from(linesIn(chunks, longest)).toArray();

test("lines end only at a line feed, wherever the chunks do", async () => {
  const text = "a\u2028b\u2029c\r\n\nd\re\nlast";
  for (let at = 0; at <= text.length; at++)
    assert.deepEqual(await read([text.slice(0, at), text.slice(at)]), ["a\u2028b\u2029c", "", "d\re", "last"]);
});

test("the rest of a line that is too long is dropped, and the next is whole", async () => {
  assert.deepEqual(await read(["ab", "cd", "ef", "g\nxyz\n"], 3), ["abcd", "xyz"]);
});
