/**
 * The lines of a text, which end only at a line feed: from Node 24 on, readline also ends one at U+2028 and U+2029,
 * which JSON may hold. A line that grows past `longest` is given at once, as far as it has come, and its rest is dropped.
 */
export async function* linesIn(chunks: AsyncIterable<string>, longest = Infinity): AsyncIterable<string> {
  let line: string | undefined = "";
  for await (const chunk of chunks) {
    for (const [at, part] of chunk.split("\n").entries()) {
      if (at > 0) {
        if (line !== undefined) yield line.endsWith("\r") ? line.slice(0, -1) : line;
        line = "";
      }
      if (line === undefined) continue;
      line += part;
      if (line.length <= longest) continue;
      yield line;
      line = undefined;
    }
  }
  if (line) yield line;
}
