import { printing } from "./examples.js";

printing({
  "floats keep their point, and integers are exact": [
    ["4 / 2, 7 // 2, 7.0 // 2, 1 + 1.0, 1e3, 0.1 + 0.2", "(2.0, 3, 3.0, 2.0, 1000.0, 0.30000000000000004)"],
    ["-7 // 2, -7 % 3, 7.5 % -2, 2 ** -1, true + 1", "(-4, 2, -0.5, 0.5, 2)"],
    ["2 ** 64 + 1, 0xff, 1_000, 1e16, 0.00001", "(18446744073709551617, 255, 1000, 1e+16, 1e-05)"],
    ["1 / 0", /division by zero/],
  ],
  "operators group as in Jinja": [
    ["2 * 3 ~ 4, -2 ** 2, 2 ** 3 ** 2, -3 | abs, not 1 == 2", "('64', 4, 64, 3, True)"],
    ["1 < 2 < 3, 3 > 2 > 2, 1 not in [2], 1 if 0 else 2 if 0 else 3", "(True, False, True, 3)"],
    ["1 + 2 ~ 3", /does not work on int and str/],
  ],
  "truth and equality are Python's": [
    ["[] or { } or '' or 0.0 or none or 'last', [0] and 'x'", "('last', 'x')"],
    [
      "[1, [2]] == [1.0, [2]], (1,) == [1], {'a': 1, 'b': 2} == {'b': 2, 'a': 1}, '1' == 1",
      "(True, False, True, False)",
    ],
    ["[1, 2] < [1, 3], 'B' < 'a', {1: 'x'}[true], 'ell' in 'hello'", "(True, True, 'x', True)"],
    ["'1' < 2", /str and int cannot be compared/],
  ],
  "strings are indexed and sliced by character": [
    ["'a😀bc'[1], 'a😀bc'[-2:], 'a😀bc'[::-1], 'a😀' | length", "('😀', 'bc', 'cb😀a', 2)"],
    ["[1, 2, 3, 4][1:-1], [1, 2, 3][::-2], (1, 2)[5:], [[7]].0.0", "([2, 3], [3, 1], (), 7)"],
    ["'a' 'b' ~ '\\d\\x41\\u00e9' * 2, '}}'", "('ab\\\\dAé\\\\dAé', '}}')"],
  ],
  "an undefined value is an error unless it is asked about": [
    ["nope is defined, nope | default('d'), none | default('d'), none | d('d', true)", "(False, 'd', None, 'd')"],
    ["'[' ~ ('x' if false) ~ ']'", "[]"],
    ["nope", /"nope" is undefined/],
    ["not nope", /is undefined/],
    ["nope == 1", /is undefined/],
    ["nope.x | default(1)", /"nope" is undefined/],
    ["[1][3]", /has no item 3/],
  ],
  "% and format follow Python": [
    [
      "'%s|%5d|%-4s|%05.1f|%#x|%e|%g|%r|%%' % (none, 42, 'a', 2.25, 255, 1234.5, 1e-5, 'q')",
      "None|   42|a   |002.2|0xff|1.234500e+03|1e-05|'q'|%",
    ],
    ["'%(a)s' % {'a': [1]}, '%s-%s' | format(1, 2.0), '%.2f' % 2.675", "('[1]', '1-2.0', '2.67')"],
    [
      "'{} {x!r:>5} {:*^7} {:,.2f} {:08,} {:.0%} {:#b}'.format(1, 'mid', 1234567.891, 1234, 0.125, 5, x='q')",
      "1   'q' **mid** 1,234,567.89 0,001,234 12% 0b101",
    ],
    ["'{0[k]} {1:{2}.3} {{x}}'.format({'k': 2}, 3.14159, 6)", "2   3.14 {x}"],
    ["'%d' % 'a'", /expected a number/],
    ["'{} {}'.format(1)", /has no value/],
  ],
  "strings have Python's methods": [
    [
      "' a  b c '.split(), ' a  b c '.split(none, 1), 'a,b,c'.rsplit(',', 1), ' a b c'.rsplit(none, 1)",
      "(['a', 'b', 'c'], ['a', 'b c '], ['a,b', 'c'], [' a b', 'c'])",
    ],
    [
      "'a\\r\\nb\\n\\n'.splitlines(), 'k=v=w'.partition('='), 'k=v=w'.rpartition('=')",
      "(['a', 'b', ''], ('k', '=', 'v=w'), ('k=v', '=', 'w'))",
    ],
    [
      "'xxaxx'.strip('x'), ' a '.lstrip(), 'a.py'.removesuffix('.py'), 'aaa'.replace('a', '$&', 2)",
      "('a', 'a ', 'a', '$&$&a')",
    ],
    [
      "'ab'.startswith(('x', 'a')), 'ab'.endswith('a', 0, 1), '😀ab'.find('b'), 'abab'.rindex('a'), 'aaa'.count('aa')",
      "(True, True, 2, 2, 1)",
    ],
    [
      "'-5'.zfill(4), 'a'.center(4, '*'), 'a'.rjust(3), 'a\\tb'.expandtabs(4), '-'.join(['a', 'b'])",
      "('-005', '*a**', '  a', 'a   b', 'a-b')",
    ],
    [
      "\"it's aB\".title(), 'aB'.swapcase(), '12'.isdigit(), ''.isalpha(), 'A1'.isupper()",
      "(\"It'S Ab\", 'Ab', True, False, True)",
    ],
    ["'abc'.translate(''.maketrans('a', 'x', 'c')), 'é'.encode(), 'é'.encode() | length", "('xb', b'\\xc3\\xa9', 2)"],
    ["'-'.join([1])", /expected a str but got int/],
  ],
  "the stock filters work on text": [
    [
      "'aB c-d' | title, 'aB' | capitalize, true | lower, ' a ' | trim, 'a' | center(3), 'a b' | wordcount",
      "('Ab C-D', 'Ab', 'true', 'a', ' a ', 2)",
    ],
    [
      "'a\\n\\nb' | indent(2), 'a\\nb' | indent('>', first=true), 'one two three four' | truncate(10, leeway=0)",
      "('a\\n\\n  b', '>a\\n>b', 'one...')",
    ],
    ["'a well-known saying' | wordwrap(8)", "a well-\nknown\nsaying"],
    ["'<a href=\"x\">&' | e", "&lt;a href=&#34;x&#34;&gt;&amp;"],
    [
      "'<p>a  &amp; <!-- c -->b</p>' | striptags, 'a b/é' | urlencode, {'q': 'a b'} | urlencode",
      "('a & b', 'a%20b/%C3%A9', 'q=a+b')",
    ],
    ["{'id': 'a\"', 'no': none} | xmlattr", ' id="a&#34;"'],
    [
      "'see (www.example.org).' | urlize",
      'see (<a href="https://www.example.org" rel="noopener">www.example.org</a>).',
    ],
    ["'a' | uper", /no filter "uper". Did you mean "upper"/],
    ["'a' | indent(wide=2)", /has no argument "wide"/],
  ],
  "the stock filters work on numbers": [
    ["'3.9' | int, 'x' | int(7), 'ff' | int(base=16), ' 2 ' | float, none | float", "(3, 7, 255, 2.0, 0.0)"],
    ["2.5 | round, 3 | round, 2.675 | round(2), 2.1 | round(0, 'ceil'), 2.5 | round(none)", "(2.0, 3, 2.67, 3.0, 2)"],
    ["1 | filesizeformat, 1500 | filesizeformat, 1048576 | filesizeformat(true)", "('1 Byte', '1.5 kB', '1.0 MiB')"],
  ],
  "the stock filters work on collections": [
    [
      "['b', 'A', 'a'] | sort, ['b', 'A', 'a'] | unique | list, [1, 2] | reverse | list, [1, 2.5] | sum",
      "(['A', 'a', 'b'], ['b', 'A'], [2, 1], 3.5)",
    ],
    [
      "[3, 1] | first, [3, 1] | last, [3, 1] | min, ['a', 'B'] | max, [7] | random, [] | first | default('no')",
      "(3, 1, 1, 'B', 7, 'no')",
    ],
    [
      "range(5) | batch(2, 0) | list, range(5) | slice(2) | list, range(9, 0, -4) | join('-')",
      "([[0, 1], [2, 3], [4, 0]], [[0, 1, 2], [3, 4]], '9-5-1')",
    ],
    [
      "{'b': 1, 'a': 2} | dictsort, {'b': 1} | items | list, {'b': 1, 'a': [2]} | pprint",
      "([('a', 2), ('b', 1)], [('b', 1)], \"{'a': [2], 'b': 1}\")",
    ],
    [
      "[{'k': 2}, {'k': 1}, { }] | map(attribute='k', default=0) | select('gt', 0) | map('string') | list",
      "['2', '1']",
    ],
    [
      "[{'k': 2}, {'k': 0}] | rejectattr('k') | list, [{'k': 2}, {'k': 0}] | selectattr('k', 'in', [2]) | list",
      "([{'k': 0}], [{'k': 2}])",
    ],
    ["[{'k': 'b'}, {'k': 'a'}, {'k': 'B'}] | groupby('k') | map(attribute='list') | map('length') | list", "[1, 2]"],
  ],
  "the stock tests tell values apart": [
    [
      "1 is integer, true is integer, true is number, 1.0 is float, '' is string, { } is mapping, '' is sequence",
      "(True, False, True, True, True, True, True)",
    ],
    [
      "6 is divisibleby 3, 3 is not even, none is none, 0 is false, range is callable, 'trim' is filter, 'a' is lower",
      "(True, True, True, False, True, True, True)",
    ],
  ],
});
