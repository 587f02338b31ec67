// Which changes by a hook count as no change at all. What is let through is as Prettier, Black, gofmt and rustfmt write it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { isReformatting } from "../../src/workspace/reformatting/reformatting.ts";

const FORMATTED = [
  ["a.ts", "import c from 'c'\nimport {b, a} from 'x'", 'import {\n  a,\n  b,\n} from "x";\n\nimport c from "c";\n'],
  ["a.ts", "type T = A | B", "type T =\n  | A\n  | B;\r\n"],
  ["a.ts", "interface A { a: 1, b: 2 }", "interface A {\n  a: 1;\n  b: 2;\n}"],
  ["a.js", "run(x => x+1, 'it\\'s', {'a': .50})", 'run(\n  (x) => x + 1,\n  "it\'s",\n  { a: 0.5 },\n);'],
  ["a.js", "x = a && b || c * d % e; y = new Y", "x = (a && b) || (c * d) % e;\ny = new Y();"],
  ["a.js", "if (/'/.test(a)) { return } //So", "if (/'/.test(a)) {\n  return;\n} //So"],
  ["a.jsx", "x = a && <p b='c'>d <i/></p>", 'x = a && (\n  <p b="c">\n    d{" "}\n    <i />\n  </p>\n);'],
  [
    "a.py",
    "def f(a,b):\n  '''Do. '''\n  if (a): return a,\n  b",
    'def f(\n    a,\n    b,\n):\n    """Do."""\n    if a:\n        return (a,)\n    b',
  ],
  [
    "a.py",
    "from a import c, b\nassert a == \\\n b, 'c' #So",
    'from a import (\n    b,\n    c,\n)\n\nassert (\n    a == b\n), "c"  # So',
  ],
  [
    "a.go",
    'import (\n"os"\n"fmt"\n)\nfunc f(){ if (a) { b(); } }',
    'import (\n\t"fmt"\n\t"os"\n)\n\nfunc f() {\n\tif a {\n\t\tb()\n\t}\n}',
  ],
  [
    "a.rs",
    "use b::{d,c};\nuse a;\nfn f<'a>(x:&'a u8){match x{1=>g(),_=>{h()},}}",
    "use a;\nuse b::{c, d};\nfn f<'a>(x: &'a u8) {\n    match x {\n        1 => {\n            g()\n        }\n        _ => h(),\n    }\n}",
  ],
  ["a.yml", "a:\n- 'b'\n- {c: d}", 'a:\n  - "b"\n  - { c: d }'],
  ["Makefile", "a:  \r\n\tb\n\n", "a:\n\tb\n"],
];

const CHANGED = [
  ["a.js", "a + b", "a - b"],
  ["a.js", "equal(a, 'b c')", "equal(a, 'bc')"],
  ["a.js", "match(a, /b c/)", "match(a, /bc/)"],
  ["a.js", "sum(2, 3)", "sum(23)"],
  ["a.js", "check(a)", "'check(a)'"],
  ["a.js", "check()", "check"],
  ["a.js", "check(a)", "check;(a)"],
  ["a.js", "equal(a, b)", "equal((a, b))"],
  ["a.js", "// So\ncheck()", "// So check()"],
  ["a.js", "x = (a + b) * c", "x = a + b * c"],
  ["a.js", "x = a - (b - c)", "x = a - b - c"],
  ["a.js", "x = !(a && b)", "x = !a && b"],
  ["a.js", "if (a) deny()", "if (a); deny()"],
  ["a.js", "if (a) { b() } check()", "if (a) { b(); check() }"],
  ["a.js", "{ return check() }", "{ return\ncheck() }"],
  ["a.js", "import a from 'x'\nimport b from 'y'", "import b from 'x'\nimport a from 'y'"],
  ["a.js", "from = a - b", "from = b - a"],
  ["a.py", "if a:\n  b\ncheck()", "if a:\n  b\n  check()"],
  ["a.py", "assert a == b, c", "assert (a == b, c)"],
  ["a.py", "assert a == b", "assert (a == b,)"],
  ["a.py", "x = ['a', 'b']", "x = ['a' 'b']"],
  ["a.yml", "a:\n  b: 1\nc: 2", "a:\n  b: 1\n  c: 2"],
  ["a.yml", "a: '1'", "a: 1"],
  ["Makefile", "a:\n\tb=1", "a:\nb=1"],
  ["a.sh", "rm -r /tmp/a", "rm -r / tmp/a"],
  ["expected.txt", "a, b", "a b"],
];

test("what formatters write is a reformatting", () => {
  assert.deepEqual(
    FORMATTED.filter((change) => !isReformatting(...change)),
    [],
  );
});

test("white space, quotes and brackets that change the meaning are none", () => {
  assert.deepEqual(
    CHANGED.filter((change) => isReformatting(...change)),
    [],
  );
});
