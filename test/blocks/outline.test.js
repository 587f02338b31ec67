import assert from "node:assert/strict";
import { test } from "node:test";
import { readFiles } from "../../src/blocks/read-files.ts";
import { blockBench } from "../support/blocks.js";

const read = async (path, text, mode = "outline") =>
  (await blockBench({ files: { [path]: text } }).run(readFiles, { path, mode })).outputs;
const entries = async (...file) => (await read(...file)).content.split("\n").slice(1);

const GUIDE = `---
# not a heading
owner: ops
---
# Run book
See [[Alerts|these]], [setup](docs/setup.md#top) and [a site](https://example.com/a.md).
## On call!
~~~sh
# not one either
~~~
# ${"long ".repeat(13)}
`;

test("a Markdown outline lists headings outside fences and front matter", async () => {
  assert.equal(
    (await read("guide.md", GUIDE)).content,
    `--- guide.md (11 lines) ---\n  ├── Run book [5]\n    ├── On call! [7]\n  ├── ${"long ".repeat(12)} [11]`,
  );
});

test("a Markdown file's sections, front matter, links and code are reported", async () => {
  const outputs = await read("guide.md", GUIDE);
  const [{ children, ...top }] = outputs.sections;
  assert.deepEqual(top, {
    id: "run-book",
    heading: "Run book",
    path: "Run book",
    level: 1,
    line_start: 5,
    line_end: 10,
    own_start: 5,
    own_end: 6,
    is_leaf: false,
    own_tokens: 5,
    subtree_tokens: 15,
  });
  assert.deepEqual([children[0].id, children[0].path], ["on-call", "Run book > On call!"]);
  assert.deepEqual([outputs.max_depth, outputs.total_sections, outputs.frontmatter], [2, 3, { owner: "ops" }]);
  assert.deepEqual(outputs.references, [
    { type: "wikilink", target: "Alerts" },
    { type: "file_path", target: "docs/setup.md" },
  ]);
  assert.deepEqual(outputs.code_blocks, [{ lang: "sh", start_line: 8, end_line: 10 }]);
});

test("a file without headings is one section", async () => {
  const { sections, content } = await read("notes.txt", "a\n\nb\n");
  assert.deepEqual([sections.length, sections[0].id, sections[0].level, sections[0].line_end], [1, "document", 0, 3]);
  assert.equal(content, "--- notes.txt (3 lines) ---\n  1: a\n  3: b");
});

test("a Python summary gives signatures, line ranges and the first lines of docstrings", async () => {
  const source = `import sys, os.path as p
from abc import ABC

@cached
async def fetch(
    url: "Url", tries: dict[str,int]|None = {1: 2}, *rest, flag=False,
) -> bytes:
    """
    Get it.

def decoy(): pass
    """
    def inner(): pass
# trailing

class Pool(ABC, metaclass=Meta):
    size = 1
    def close(self): "Shut"
`;
  assert.deepEqual(await entries("net.py", source, "summary"), [
    "  ├── imports (3): abc, os.path, sys",
    "  ├── def fetch(url: 'Url', tries: dict[str, int] | None) -> bytes [5-13]",
    '  │   └── "Get it...."',
    "  ├── class Pool(ABC) [16-18]",
    "  │   ├── def close(self) [18-18]",
    '  │   │   └── "Shut..."',
  ]);
  assert.equal((await entries("net.py", source)).length, 4);
});

test("data files give a tree of keys, or sample lines if they do not parse", async () => {
  for (const [name, text] of Object.entries({
    "a.json": '{"db": {"port": 1}}',
    "a.yml": "db:\n  port: 1",
    "a.toml": "[db]\nport = 1",
    "a.ini": "[db]\nport = 1",
    "a.xml": '<?xml version="1.0"?><db><!-- <no> --><port a="1"/><port>1</port></db>',
  })) {
    assert.deepEqual(await entries(name, text), ["  ├── db", "  │   ├── port"], name);
  }
  assert.deepEqual(await entries("a.json", "{oops"), ["  1: {oops"]);
});

test("source files give their declarations", async () => {
  for (const [name, declaration] of Object.entries({
    "a.ts": "export async function go(): void",
    "a.go": "func (p *Pool) Go()",
    "a.rs": "pub fn go()",
    "a.java": "public class Go",
    "a.cpp": "int Pool::go(int n)",
  })) {
    assert.deepEqual(await entries(name, `${declaration} {\n  if (a) {\n  }\n}\n`), [`  ├── ${declaration} [1]`]);
  }
});
