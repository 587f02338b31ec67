import { rendering } from "./examples.js";

rendering({
  "whitespace is kept unless a tag asks otherwise": [
    ["{% if true %}\n  a\n{% endif %}\n\n", "\n  a\n\n"],
    ["a \n{%- if true -%} \n b {{- ' c' }} {#- note -#} d {%+ endif %}", "ab cd "],
    ["a\r\n{{ 1 }}\r\n", "a\n1"],
  ],
  "raw sections are left alone": [
    ["{% raw %}{#x} {{ a }} {% if %}{% endraw %}{{ 1 }}", "{#x} {{ a }} {% if %}1"],
    ["a {%- raw -%} b {%- endraw -%} c", "abc"],
  ],
  "if takes the first branch that holds": [
    ["{% for n in [1, 2, 3] %}{% if n == 1 %}a{% elif n == 2 %}b{% else %}c{% endif %}{% endfor %}", "abc"],
  ],
  "a loop knows where it is": [
    [
      "{% for x in 'ab' %}{{ (loop.index, loop.index0, loop.revindex, loop.first, loop.last, loop.length) }}{% endfor %}",
      "(1, 0, 2, True, False, 2)(2, 1, 1, False, True, 2)",
    ],
    [
      "{% for x in [1, 1, 2] %}{{ loop.cycle('o', 'e') }}{{ loop.changed(x) }}{{ loop.previtem | d('-') }} {% endfor %}",
      "oTrue- eFalse1 oTrue1 ",
    ],
    [
      "{% for k, (a, b) in {'x': [1, 2], 'y': [0, 0]}.items() if a %}{{ k }}{{ b }}{{ loop.last }}{% endfor %}",
      "x2True",
    ],
    ["{% for x in [] %}a{% else %}none{% endfor %}", "none"],
    ["{% for x in [1, [2, [3]]] recursive %}{{ loop(x) if x is iterable else x * loop.depth }}{% endfor %}", "149"],
  ],
  "what a loop sets stays inside it, except through a namespace": [
    ["{% set n = 0 %}{% for x in [1, 2] %}{% set n = n + x %}{{ n }}{% endfor %}{{ n }}", "120"],
    ["{% set ns = namespace(n=0) %}{% for x in [1, 2] %}{% set ns.n = ns.n + x %}{% endfor %}{{ ns.n }}", "3"],
    ["{% set a, b = 1, 2 %}{% with a = b, b = a %}{{ a }}{{ b }}{% endwith %}{{ a }}", "211"],
    ["{% set d = { } %}{% set d.x = 1 %}", /only a namespace/],
  ],
  "lists and dicts change in place": [
    [
      "{% set d = {'a': 1} %}{% for k in 'b' %}{% set _ = d.update({k: 2}, c=3) %}{% endfor %}{{ d.pop('a') }}{{ d }}",
      "1{'b': 2, 'c': 3}",
    ],
    ["{% set d = { } %}{{ d.setdefault('l', []).append(1) }}{{ d.get('x', 5) }}{{ d }}", "None5{'l': [1]}"],
    [
      "{% set l = [3] %}{% set _ = l.extend([1, 2]), l.sort(), l.insert(0, 9), l.remove(2) %}{{ l.pop() }}{{ l }}",
      "3[9, 1]",
    ],
  ],
  "blocks of text can be captured and filtered": [
    ["{% set t | upper %}a{{ 1 }}{% endset %}{{ t }}{% filter trim | replace('a', 'b') %} a {% endfilter %}", "A1b"],
  ],
  "macros take arguments as Python functions do": [
    [
      "{% macro m(a, b=a * 2) %}{{ (a, b, varargs, kwargs) }}{% endmacro %}{{ m(1) }}{{ m(*[1, 2, 3], **{'z': 4}) }}",
      "(1, 2, (), {})(1, 2, (3,), {'z': 4})",
    ],
    ["{% macro down(n) %}{{ n }}{{ down(n - 1) if n }}{% endmacro %}{{ down(3) }}", "3210"],
    ["{% macro box() %}[{{ caller(2) }}]{% endmacro %}{% call(n) box() %}{{ n }}{% endcall %}", "[2]"],
    ["{% set c, j = cycler(1, 2), joiner('|') %}{% for x in 'abc' %}{{ j() }}{{ c.next() }}{% endfor %}", "1|2|1"],
  ],
  "a mistake is reported with its tag and its cause": [
    ["a {{ 1 + }} b", /\{\{ 1 \+ \}\}: expected a value/],
    ["{% if 0 %}{% elif nope %}{% endif %}", /\{% elif nope %\}: "nope" is undefined/],
    ["{% for x in [1] %}{{ x }}", /endfor %\} is missing/],
    ["{% if 1 %}{% endfor %}", /"endfor" does not belong/],
    ["{{ 1 }} {#x}", /opens a comment.*raw/],
    ["{{ 'a }}", /string is never closed/],
    ["{% include 'x' %}", /no statement "include"/],
  ],
});
