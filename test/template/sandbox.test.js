import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { plainReferences } from "../../src/template/inspect.ts";
import { workflowLibrary } from "../../src/template/library/library.ts";
import { stringMethods } from "../../src/template/library/string-methods.ts";
import { render, renderInputs, TemplateError } from "../../src/template/render.ts";
import { assertRefused, rendering, scopeWith } from "./examples.js";

const scope = scopeWith({ inputs: { list: [1], map: { a: 1 } } });

test("no name leads from a template into JavaScript", () => {
  for (const name of ["constructor", "__proto__", "prototype", "toString", "length", "traits", "__class__"]) {
    for (const owner of ["inputs", "inputs.list", "''", "(1)", "range", "''.upper", "namespace()", "metadata"]) {
      const ways = `[${owner}.${name}, ${owner}['${name}'], ${owner} | attr('${name}')] + [${owner}] | map(attribute='${name}')`;
      assert.deepEqual(render(`{{ (${ways}) | select('defined') }}`, scope), [], ways);
      assert.equal(render(`{{ get(${owner}, '${name}') }}`, scope), null);
      assertRefused(`{{ '{0.${name}}'.format(${owner}) }}`, /is undefined/, scope);
    }
  }
  assertRefused("{{ 1 | constructor }}", /no filter/);
  assert.deepEqual(render("{{ [process, globalThis, require, this, constructor] | select('defined') }}", scope), []);
});

test("__proto__ is an ordinary key", () => {
  const result = render(`{{ {} | combine('{"__proto__": {"x": 1} }' | fromjson, true) }}`, scope);
  assert.deepEqual(Object.entries(result), [["__proto__", { x: 1 }]]);
  assert.equal(result.x, undefined);
});

const doubling =
  "{% set n = namespace(a=['x' * 99999]) %}{% for i in range(99) %}{% set n.a = [n.a, n.a] %}{% endfor %}";

rendering({
  "endless work is stopped": [
    ["{% set r = range(99999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}", /work limit/],
    ["{{ ('a' * 9000000).find('a' * 99999 ~ 'b' ~ 'a' * 99999) }}", /work limit/],
    [`${doubling}{{ n.a | tojson }}`, /(work|size|memory) limit/],
  ],
  "a huge value is refused before it is made": [
    ...[
      "'a' * 10 ** 9",
      "[0] * 10 ** 9",
      "range(10 ** 12)",
      "9 ** (9 ** 9)",
      "'%999999999d' % 1",
      "'a'.center(10 ** 9)",
      "[1] | batch(10 ** 9, 0)",
      "('a' * 9999).replace('a', 'b' * 9999)",
    ].map((expression) => [`{{ ${expression} }}`, /size limit/]),
    ["{% set n = namespace(s='a') %}{% for i in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}", /size limit/],
  ],
  "recursion ends before the stack does": [
    "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
    "{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}",
    "{% set t = '{{ r(t, dict(t=t, r=r)) }}' %}{{ render(t, dict(t=t, r=render)) }}",
    "{% set l = [] %}{{ l.append(l) }}{{ l }}",
    "{{ ('[' * 9999) | fromjson }}",
    `{{ ${"(".repeat(9999)} }}`,
    `{{ 1${"|abs".repeat(9999)} }}`,
    "{% if 1 %}".repeat(9999),
  ].map((template) => [template, /nesting limit/]),
});

test("megabytes of text and ten thousand items are within the limits", () => {
  const rows = Array.from({ length: 10_000 }, (_, id) => ({ id, name: `row-${id}` }));
  const large = scopeWith({ inputs: { rows, log: `${"x".repeat(399)}\n`.repeat(10_000) } });
  assert.equal(render("{{ inputs.log.splitlines() | map('upper') | join(',') | length }}", large), 3_999_999);
  assert.deepEqual(render("{{ inputs.rows | sort(attribute='id') | tojson | fromjson }}", large), rows);
  const loop =
    "{% set n = namespace(s='') %}{% for r in inputs.rows %}{% set n.s = n.s ~ r.name %}{% endfor %}{{ n.s }}";
  assert.equal(render(loop, large), rows.map((row) => row.name).join(""));
});

/** A TypeError or RangeError behind a TemplateError would be a fault of ours, not of the template. */
function assertHandled(template) {
  assert.ok(Array.isArray(plainReferences(template)));
  try {
    const result = render(template, scope);
    assert.equal(typeof JSON.stringify(result), "string");
    assert.deepEqual(renderInputs({ template }, /template/, scope).inputs.template, result);
  } catch (error) {
    if (!(error instanceof TemplateError && [Error, SyntaxError].includes(error.cause.constructor))) throw error;
  }
}

const fuzzing = { seed: 1, numRuns: 4000 };
const oneOf = (words) => fc.constantFrom(...words.split(" "));

test("any jumble of syntax gives a value or a TemplateError", () => {
  const word = oneOf(
    `{{ }} {% %} {# #} - + ( ) [ ] { } , : . | = * ** ~ ' " \\ '\\U99999999' 'a' 1 0x 2.5 x inputs if else elif endif for in endfor set endset raw endraw macro endmacro call filter with is not`,
  );
  const words = fc.array(fc.oneof(word, word, word, fc.string({ unit: "binary", maxLength: 2 })), { maxLength: 6 });
  const tag = fc
    .tuple(oneOf("{{|}} {%|%} |"), words)
    .map(([marks, inside]) => marks.split("|").join(` ${inside.join(" ")} `));
  fc.assert(
    fc.property(fc.array(tag, { maxLength: 3 }), (tags) => assertHandled(tags.join(""))),
    fuzzing,
  );
});

test("any filter, test, method or operator on any values gives a value or a TemplateError", () => {
  const atom = oneOf(
    "0 1 -1 3 2.5 1e999 (1e999*0) 10**400 none true nope '' 'a' 'é😀' '%s%c' '{:5}' '[1]' [] [2,'a'] (1,2) inputs range",
  );
  const name = (table) => fc.constantFrom(...table.keys());
  const { expression } = fc.letrec((tie) => {
    const inner = tie("expression");
    const args = fc.array(atom, { maxLength: 3 });
    const form = (joint, names) => fc.tuple(inner, names, args).map(([a, b, c]) => `(${a})${joint}${b}(${c})`);
    return {
      expression: fc.oneof(
        { maxDepth: 2 },
        atom,
        form("|", name(workflowLibrary.filter)),
        form(" is ", name(workflowLibrary.test)),
        form(".", fc.oneof(name(stringMethods), oneOf("append pop insert sort update get items"))),
        form(" ", oneOf("+ - * / // % ** ~ < == in")),
        fc.tuple(oneOf("get int float range dict render"), args).map(([callee, list]) => `${callee}(${list})`),
      ),
    };
  });
  fc.assert(
    fc.property(expression, (text) => assertHandled(`{{ ${text} }}`)),
    fuzzing,
  );
});
