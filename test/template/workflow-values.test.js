import assert from "node:assert/strict";
import { test } from "node:test";
import { render, renderOutput } from "../../src/template/render.ts";
import { printing, rendering, scopeWith } from "./examples.js";

const table = (records = {}) => ({
  ids: () => Object.keys(records),
  get: (id) => new Map(Object.entries(records)).get(id),
});
const block = (outputs, inner) => ({
  inputs: { n: 1 },
  outputs,
  metadata: { succeeded: true, status: "completed", depth: 0 },
  blocks: table(inner),
});

const scope = scopeWith({
  inputs: { list: [1, 2], order: { items: ["x"] }, tricky: "{{ 1 }}", json: '{"a": [{"b": " hi "}], "n": null}' },
  secret: (name) => (name === "key" ? "hunter2" : ""),
  metadata: { workflow_name: "demo" },
  each: { key: "0", value: { id: 7 }, index: 0, count: 1 },
  steps: { ids: () => ["plan", "later"], output: (id) => (id === "plan" ? { ok: true } : undefined) },
  blocks: table({
    one: block({ stdout: "out", status: 200, metadata: "mine" }),
    many: block(
      { shared: "output" },
      { a: block({ stdout: "A" }), shared: block({ stdout: "S" }), status: block({ stdout: "T" }) },
    ),
  }),
});

rendering(
  {
    "a lone expression keeps its type, and anything else is text": [
      [" {{ inputs.list }}\n", [1, 2]],
      ["{{- 4 / 2 -}}", 2],
      ["{{ {1: (true, none)} }}", { 1: [true, null] }],
      ["{{ inputs.nope }}", null],
      ["{{ inputs.list | map('string') }}", ["1", "2"]],
      ["{{ 1 }}{{ 2 }}\n", "12"],
      ["{{ {'a': {'b': 1}} }}", "{'a': {'b': 1}}"],
    ],
    "text with no tags, keys and results are not rendered": [
      ["{# kept #} {{ eval(\r\n", "{# kept #} {{ eval(\r\n"],
      ["exec({{ inputs.tricky }})", "exec({{ 1 }})"],
      [{ "{{ 1 }}": [{ a: "{{ 2 }}" }, 3] }, { "{{ 1 }}": [{ a: 2 }, 3] }],
    ],
    "a key comes before a method unless it is called": [
      ["{{ inputs.order.items }}", ["x"]],
      ["{{ inputs.order.items() }}", [["items", ["x"]]]],
    ],
    "each namespace is there": [
      ["{{ [each.value.id, tmp, memory] }}", [7, "/scratch", {}]],
      ["{{ metadata }}", { workflow_name: "demo", scratch_dir: "/scratch" }],
      ["{{ [steps.plan.output.ok, steps.later.output is defined, steps.no is defined] }}", [true, false, false]],
      ["{{ inputs.lisd }}.", /"lisd" is undefined.*Did you mean "list"/],
    ],
    "secrets are read by a dotted name and cannot be listed": [
      ["{{ [secrets.key, secrets.other] }}", ["hunter2", ""]],
      ["{{ secrets['key'] }}", /with a dot/],
      ["{{ secrets | list }}", /got secrets/],
      ["{{ secrets }}", /is not data/],
    ],
    "a name on a block is its status, a part, an output, an item or else null": [
      ["{{ [blocks.one.status, blocks.one.outputs.status, blocks.one.depth] }}", ["completed", 200, 0]],
      ["{{ [blocks.one.metadata.succeeded, blocks.one.inputs.n, blocks.one.stdout] }}", [true, 1, "out"]],
      ["{{ [blocks.many.shared, blocks.many.a.stdout, blocks.many.blocks.a.stdout] }}", ["output", "A", "A"]],
      ["{{ [blocks.one.no, blocks.one.outputs.no is defined, blocks.no is defined] }}", [null, false, false]],
    ],
    "brackets on a block try its items first": [
      ["{{ [blocks.many['shared'].stdout, blocks.many['status'].stdout] }}", ["S", "T"]],
      ["{{ [blocks.one['stdout'], blocks.one['no'], blocks.many[0] is defined] }}", ["out", null, false]],
    ],
    "a block is counted and walked by its items, and written as its record": [
      ["{{ [blocks.many | length, blocks.one | length, not blocks.one] }}", [3, 0, false]],
      ["{% for key, item in blocks.many.items() %}{{ key }}={{ item.stdout }} {% endfor %}", "a=A shared=S status=T "],
      ["{{ blocks.many | tojson | fromjson | keys }}", ["inputs", "outputs", "metadata", "blocks"]],
      ["{{ [get(blocks, 'many.a.stdout'), get(blocks.no, 'x', 1), blocks.one.get('no', 2)] }}", ["A", 1, 2]],
    ],
  },
  scope,
);

printing(
  {
    "JSON keeps its order, its floats and its long integers": [
      [
        `'{"2": 2.0, "1": [12345678901234567890, "\\\\""]}' | fromjson | tojson`,
        '{"2": 2.0, "1": [12345678901234567890, "\\""]}',
      ],
      ["{'b': [1], 'a': '<é'} | prettyjson", '{\n  "b": [\n    1\n  ],\n  "a": "<\\u00e9"\n}'],
      ["{'b': 1, 'a': 'é'} | tojson(sort_keys=true, ensure_ascii=false, separators=(',', ':'))", '{"a":"é","b":1}'],
      ["'[1,]' | fromjson", /not JSON at character 4/],
    ],
    "toyaml writes block style and quotes what would change type": [
      [
        "{'b': [2.0, {'c': 'yes', 'd': []}], 'a': {'e': 'x\\ny'} } | toyaml",
        "b:\n- 2.0\n- c: 'yes'\n  d: []\na:\n  e: \"x\\ny\"\n",
      ],
    ],
    "quote makes one shell word": [
      [`['a/b.c', '', "it's", '$(x)', 5, [1]] | map('quote') | join(' ')`, `a/b.c '' 'it'"'"'s' '$(x)' 5 '[1]'`],
    ],
    "text can be encoded and hashed": [
      ["'é' | b64encode, 'w6k=' | b64decode", "('w6k=', 'é')"],
      ["('abc' | hash)[:8], ('abc' | hash('md5'))[:8]", "('ba7816bf', '90015098')"],
      ["'a' | hash('crc')", /no hash algorithm "crc"/],
    ],
    "maps can be listed and combined": [
      ["{'a': 1} | keys, {'a': 1} | values, 5 | keys", "(['a'], [1], [])"],
      ["{'a': {'x': 1} } | combine({'a': {'y': 2} })", "{'a': {'y': 2}}"],
      ["{'a': {'x': 1} } | combine({'a': {'y': 2} }, recursive=true)", "{'a': {'x': 1, 'y': 2}}"],
    ],
    "get follows a path through JSON text, and gives the default where it breaks off": [
      ["get(inputs, 'json.a.0.b'), get(inputs.list, -1), get({'k': '[1]'}, 'k')", "('hi', 2, [1])"],
      [
        "get(inputs.json, 'n', 0), get(inputs.no, 'a.b', 1), get('text', 'a'), get([false], 0, 1)",
        "(0, 1, None, False)",
      ],
    ],
    "render sees only its own variables and stock Jinja": [
      ["render('{{ a | tojson }}', {'a': {'z': '<', 'y': 1} })", '{"y": 1, "z": "\\u003c"}'],
      ["render('{{ secrets.key }}', {})", /"secrets" is undefined/],
    ],
    "Python's conversions and read_file are there": [
      [
        "len('ab'), int('7'), int(2.9), float(1), str(none), bool([]), read_file('f')",
        "(2, 7, 2, 1.0, 'None', False, 'text of f')",
      ],
      ["int('2.5')", /"2.5" is not a number/],
    ],
  },
  scope,
);

test("times and ids have their documented shapes", () => {
  const [now, seconds, id] = render("{{ [now(), timestamp(), generate_id('job')] }}", scope);
  assert.match(now, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}$/);
  assert.ok(Math.abs(Date.parse(now) / 1000 - seconds) < 60);
  assert.match(id, /^job-\d{10}-[0-9a-f]{6}$/);
});

test("a template reads only the parts of the scope that it names", () => {
  const untouchable = () => assert.fail("read needlessly");
  const guarded = (object, key) => Object.defineProperty(object, key, { get: untouchable, enumerable: true });
  const record = guarded(block(guarded({ stdout: "out" }, "stderr")), "inputs");
  const lazy = scopeWith({ tmp: untouchable, metadata: { depth: 1 }, blocks: { ids: untouchable, get: () => record } });
  assert.equal(render("{{ blocks.a.stdout }} {{ metadata.depth }}", lazy), "out 1");
});

test("a change made by a template lasts to its end and never reaches the scope", () => {
  const template = "{% set _ = inputs.list.append(3) %}{{ inputs.list }}";
  assert.deepEqual(render([template, template], scope), ["[1, 2, 3]", "[1, 2, 3]"]);
  assert.deepEqual(scope.inputs.list, [1, 2]);
});

test("a declared output is converted to its type, or else returned as it was", () => {
  for (const [template, type, expected] of [
    ["{{ 4 / 2 }}", "str", "2.0"],
    ["{{ [4 / 2, true] }}", "str", "[2.0, true]"],
    ["{{ 1 == 1 }}", "str", "true"],
    ["{{ inputs.no }}", "str", "None"],
    [" {{ 1 }} a \n", "str", "1 a"],
    ["{{ '2.0' }}", "num", 2],
    ["{{ 'no' }}", "bool", false],
    ["{{ ' x ' }}", "num", " x "],
    [{ a: "{{ 1 }}" }, "dict", { a: 1 }],
  ]) {
    assert.deepEqual(renderOutput(template, type, scope), expected);
  }
});
