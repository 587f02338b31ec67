import assert from "node:assert/strict";
import { test } from "node:test";
import { plainReferences } from "../../src/template/inspect.ts";

test("plain references are the dotted names written without spaces", () => {
  assert.deepEqual(plainReferences("{{inputs.x}} {% if a %}{{blocks.a.stdout}}{% endif %} {{tmp}}"), [
    ["inputs", "x"],
    ["blocks", "a", "stdout"],
    ["tmp"],
  ]);
});

test("nothing else is taken for a plain reference", () => {
  for (const text of [
    "{{ inputs.x }} {{inputs.x|trim}} {{blocks.a['0']}} {{true}} {{5}}",
    "{% raw %}{{a.b}}{% endraw %} {# {{a.b}} #} {{ '{{a.b}}' }}",
    "{% for k, v in x %}{{k}}{{v.id}}{{loop.index}}{% endfor %}{% set n = 1 %}{{n}}{% macro m(p) %}{{p}}{% endmacro %}",
    "{{a.b}} {% if %}",
  ]) {
    assert.deepEqual(plainReferences(text), [], text);
  }
});
