import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { describe, test } from "node:test";
import fc from "fast-check";
import { checkInnerPrograms } from "../../src/blocks/shell/inner-programs.ts";
import { forCmd } from "../../src/blocks/shell/invocation.ts";
import { shell } from "../../src/blocks/shell.ts";
import { Marked } from "../../src/blocks/values.ts";
import { runCommand } from "../../src/process/command.ts";
import { renderInputs } from "../../src/template/render.ts";
import { blockBench } from "../support/blocks.js";
import { findProgram, needs } from "../support/programs.js";
import { scopeWith } from "../template/examples.js";

const V = `it's "a"; touch ran; $(touch ran) \`touch ran\` $HOME \\ * \nEOF\n\ttouch ran # é`;
const VALUES = { v: V, words: "a  'b c'; d", n: 5, op: "*", line: "7\n", none: "", files: ["a b", "c", "it's"] };
/** `show` prints each argument in brackets. `@name` is short for `{{ inputs.name }}`. */
const expand = (command) => command.replaceAll("show", "printf '[%s]'").replace(/@(\w+)/g, "{{ inputs.$1 }}");

const PROMISES = {
  "a value is text in quotes, substitutions and defaults": [
    [`show "@v" '@v' "<@v"'@v>' "" '@none'`, `[${V}][${V}][<${V}${V}>][][]`],
    [`show "$(show '@v')" "\`show "@v"\`" "\`show \\"@v\\"\`"`, `[[${V}]]`.repeat(3)],
    [`show "\${x:-@v}" \${x:-'@v'} "\${x:-"@v"}" "\${x:-'@v'}"`, `[${V}][${V}][${V}]['${V}']`],
    [`x="@v!"; show "\${x#'@v'}" "\${x#"@v"}"`, "[!][!]"],
    [`show "$(case a in a) show '@v';; (b) ;; esac)" '@n'`, `[[${V}]][5]`],
    [`show "$@n" "a\\@n" \\@n '\\@n' \\'@n a#'@n'`, "[$5][a\\5][5][\\5]['5][a#5]"],
  ],
  "a bare value splits into arguments, and is never syntax": [
    ["show @words @none x@n", "[a]['b][c';][d][x5]"],
    ['x=@v; show "$x"', `[${V}]`],
    ['x=@line\ncase @line in 7) show "$x";; esac', "[7]"],
    ["{{ (inputs.n > 1) | lower }} && show yes", "[yes]"],
    ["cd . && {{ 'echo a=b ' ~ inputs.line }}; x=1 {{ 'echo' | lower }} @words", "a=b 7\na 'b c'; d\n"],
  ],
  "a value is text in a here-document, and cannot end it": [
    ["cat <<EOF\n'@v' \"$((1 + 1))\" $(show '@v')\nEOF\nshow '@n'", `'${V}' "2" [${V}]\n[5]`],
    ["cat <<'EOF' | cat\n$HOME \\\n`@v`\nEOF\nshow '@n'", `$HOME \\\n\`${V}\`\n[5]`],
    ['cat <<-"E F"; cat <<\\B\n\t@v\n\tE F\nit\'s @n\nB', `${V}\nit's 5\n`],
    ["cat <<'EOF'\nit's $x\nEOF\nshow '@v'", `it's $x\n[${V}]`],
  ],
  "a value in a comment is dropped": [["# it's @v\nshow '@n' # @v", "[5]"]],
  "arithmetic takes numbers and signs": [["show $((@n @op (@line + 1) << 1)) '@n'", "[80][5]"]],
  "statements keep the author's text apart from the values": [
    ["{% for f in inputs.files %}{% if f %}show '{{ f }}';{% endif %}{% endfor %}", "[a b][c][it's]"],
    ["{% macro m(a) %}show '{{ a }}';{% endmacro %}{{ m(inputs.v) }}{{ m(1) }}", `[${V}][1]`],
    ["{% macro m() %}({{ caller() }}){% endmacro %}{% call m() %}show '@v'{% endcall %}", `[${V}]`],
    [`{% set a %}-m "@v"{% endset %}show {{ a }}`, `[-m][${V}]`],
    ["{% set a %};{% endset %}{% for w in [';', 'x'] %}show {{ w }};{% endfor %}", "[;][x]"],
    [`show "{{ render('{{ a }}', {'a': inputs.v}) }}"`, `[${V}]`],
  ],
  "quote gives one word, however it gets there": [
    ["show {{ inputs.v | quote }} {{ inputs.none | quote }} {{ '-o ' ~ inputs.v | quote }}", `[${V}][][-o][${V}]`],
    ["show {{ inputs.files | map('quote') | join(' ') }}", "[a b][c][it's]"],
    ["{% set q = inputs.v | quote %}show {{ q }} {% filter quote %}@v{% endfilter %}", `[${V}][${V}]`],
    [`sh -c "show {{ inputs.v | quote }}"; show "\`show {{ inputs.v | quote }}\`"`, `[${V}][[${V}]]`],
    ["IFS=,; show {{ 'a,b' | quote }} {{ [1, 2] | quote }} {{ none | quote }}", "[a,b][[1, 2]][None]"],
    [`show {{ 'b c' | quote }} @words`, "[b c][a]['b][c';][d]"],
  ],
  "the whole command, safe and the author's own choices are code": [
    ["{{ 'echo ' ~ inputs.n ~ '; echo b' }}", "5\nb\n"],
    ["{% set c = 'echo a; echo b' %}\n{% if inputs.n %}\n{{ c }}\n{% else %}echo c{% endif %}", "a\nb\n"],
    ["echo a{{ ('; echo ' ~ inputs.n) | safe }}", "a\n5\n"],
    ["echo a {{ '| tr a b' if inputs.n else '' }}{{ '; exit 1' if inputs.none }}", "b\n"],
  ],
  "no program inherits a value, and the shell starts as usual": [
    [`show $? $# '@n'; env | grep -c -e '=5$' -e STEPGATE_VALUE; true`, "[0][0][5]0\n"],
    ["show '@v' > /dev/stdout", `[${V}]`],
    ["show a > {{ '/dev/stdout' | lower }}", "[a]"],
  ],
};

const REFUSED = [
  ["echo $((@v + 1))", /inputs\.v }} stands in arithmetic.*\| safe/],
  ["((@v))", /arithmetic/],
  ["if [[ -n a && '@v' -gt 1 ]]; then :; fi", /arithmetic/],
  ['[[ 1 -eq "@v" ]]', /arithmetic/],
  ["x[@v]=1", /arithmetic/],
  [`echo "\${x:@v}"`, /arithmetic/],
  [`echo \${x[@v]}`, /arithmetic/],
  [`echo \${x@v}`, /name of a variable/],
  ["cd . && @words", /inputs\.words }} starts a command.*\| safe/],
  ["CI=1 {{ 'echo a\necho ' ~ inputs.n }} 2>&1", /starts a command/],
  ["cat <<@v\n", /delimiter/],
  ["echo '{{ inputs.v ~ \"\\0\" }}'", /NUL.*b64encode/],
];

const PIECES = [..."'\"`\\$;&|()<>{}#*?~!= \t\n\rxé🐕\x01\x7f", "$(", "${", "\nEOF\n", "touch ran", "$HOME"];
const noise = fc.array(fc.constantFrom(...PIECES), { maxLength: 8 }).map((pieces) => pieces.join(""));
const around = (inner, ...forms) =>
  fc.tuple(inner, fc.constantFrom(...forms)).map(([[source, out], form]) => form(source, out));
/** Scripts, each with what it prints, in which `V` stands for the value. None of their outputs ends in a line end. */
const { script } = fc.letrec((tie) => ({
  word: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(...['"@v"', "'@v'", "{{ inputs.v | quote }}", `"\${u:-@v}"`, `\${u:-'@v'}`].map((s) => [s, "V"])),
    around(
      tie("script"),
      (source, out) => [`"$( ${source}\n)"`, out],
      (source, out) => [`"\`${source.replace(/[\\`"]/g, "\\$&")}\`"`, out],
    ),
  ),
  script: fc.oneof(
    { maxDepth: 3 },
    around(
      tie("word"),
      (source, out) => [`printf %s. ${source}`, `${out}.`],
      (source, out) => [`w=${source}\\'\nprintf %s "$w"`, `${out}'`],
    ),
    fc.constantFrom(["cat <<EOF\n'@v\"\nEOF\nprintf .", "'V\"\n."], ["cat <<'EOF'\n$x@v\nEOF\nprintf .", "$xV\n."]),
    around(
      tie("script"),
      (source, out) => [`# @v\n${source}`, out],
      (source, out) => [`case "@v" in (*) ${source};; esac`, out],
      (source, out) => [`( ${source} )\nprintf $((1 << 2))`, `${out}4`],
    ),
  ),
}));

for (const name of ["sh", "bash"]) {
  const program = findProgram([name]);
  describe(name, needs(name, program), () => {
    const bench = blockBench();
    const context = { runCommand: (line, options) => runCommand([program, "-c", line], options) };
    const attempt = (command, values = VALUES) =>
      bench.runTemplate(shell, { command: expand(command) }, values, context);
    async function assertPrints(command, stdout, values) {
      const { outputs } = await attempt(command, values);
      assert.deepEqual({ command, ...outputs }, { command, exit_code: 0, stdout, stderr: "" });
      assert.deepEqual(readdirSync(bench.cwd), []);
    }

    for (const [promise, rows] of Object.entries(PROMISES)) {
      test(promise, async () => {
        for (const [command, stdout] of rows) await assertPrints(command, stdout);
      });
    }

    test("any value comes out as it went in, however deep it stands", async () => {
      const property = fc.asyncProperty(script, noise, ([command, out], v) =>
        assertPrints(command, out.split("V").join(v), { v }),
      );
      await fc.assert(property, { seed: Number(process.env.SEED ?? 4), numRuns: Number(process.env.RUNS ?? 80) });
    });

    test("a value that an inner shell is given runs nothing, and in quotes comes out as it went in", async () => {
      const property = fc.asyncProperty(fc.constantFrom("@v", "'@v'", '\\"@v\\"'), noise, async (word, v) => {
        const { outputs, failure } = await attempt(`${name} -c "show ${word} ."`, { v });
        if (failure) assert.match(failure, /would run as code/);
        else if (word === "'@v'") assert.equal(outputs.stdout, `[${v}][.]`);
        else assert.match(outputs.stdout, /\[\.\]$/);
        assert.deepEqual(readdirSync(bench.cwd), []);
      });
      await fc.assert(property, { seed: Number(process.env.SEED ?? 4), numRuns: Number(process.env.RUNS ?? 80) });
    });

    test("a value that cannot be text is refused before anything runs", async () => {
      for (const [command, cause] of REFUSED) assert.match((await attempt(`touch ran; ${command}`)).failure, cause);
      assert.deepEqual(readdirSync(bench.cwd), []);
    });

    test("values may be larger than a variable of the environment, and many, and leave no file", async () => {
      const big = `${V.repeat(4000)}\n\n`;
      await assertPrints("cat <<'EOF'\n@big\nEOF\nshow '@big' '@n'", `${big}\n[${big}][5]`, { big, n: 5 });
      await assertPrints("set -- {% for i in range(3000) %}{{ i }} {% endfor %}; show $# $1", "[3000][0]");
      assert.deepEqual(readdirSync(bench.tmp), []);
    });

    if (name === "bash") {
      test("a value is text in bash's own forms", () =>
        assertPrints(
          `show $'\\'@v\\t'; cat <<< '@v'; b=(@words); a=(x y); [[ $(wc -l <<< "@v") -lt @n ]] && show "\${a[@n - 4]}"`,
          `['${V}\t]${V}\n[y]`,
        ));
    }
  });
}

test("without a shell, a value is text too", async () => {
  const command = expand(`show "@v" '@v' {{ inputs.v | quote }} @none x@words`);
  const { outputs } = await blockBench().runTemplate(shell, { command, shell: false }, VALUES);
  assert.equal(outputs.stdout, `[${V}][${V}][${V}][xa]['b][c';][d]`);
});

test("cmd.exe gets only a value that it would not act on", () => {
  const line = (command, v) =>
    forCmd(new Marked(renderInputs({ command }, shell.code, scopeWith({ inputs: { v } })).parts.command));
  assert.equal(line('dir "{{ inputs.v }}"', "C:\\A & B (x86)"), 'dir "C:\\A & B (x86)"');
  assert.equal(line("echo {{ inputs.v }}", "it's 5\r\n"), "echo it's 5");
  for (const v of ["%PATH%", '" & calc', "a\nb"]) assert.throws(() => line('echo "{{ inputs.v }}"', v), /shell: false/);
  assert.throws(() => line('echo "a" ^" {{ inputs.v }}', "a & b"), /shell: false/);
});

/** A command, values that are only data in the program that it starts, and values that would be code there. */
const INNER_PROGRAMS = [
  ['sh -c "ls @v"', ["a b*", "a#b\n"], ["a; b", "$(a)", "a\nb", "it's", "a #b"]],
  [`sudo /bin/bash -euo pipefail -c "ls '@v'"`, ['a; "$(b)" \\\n'], ["'; a; '"]],
  [`find . | xargs sh -c 'ls "@v"'`, ["it's (a); 5$ \\$b"], ['"', "$(a)", "`a`", "$HOME", "a\\"]],
  [`sh -c 'ls "$(ls '"'@v'"')"'`, ["a b"], ["'; a; '"]],
  ["if X=1 eval ls @v; then :; fi", ["a b"], ["a && b"]],
  ["eval ls {{ inputs.v | quote }}", ["a"], ["a; b"]],
  ['sh -c "cd .; A=1 B=@v ls"', ["a"], ["a b"]],
  ['sh -c "ls a=@v"', ["a b"], []],
  [`bash -c 'echo "$(date +%F) \`id\`: @v"'`, ["it's (a); b"], ['"', "$(a)"]],
  [`bash -c 'echo "$(date) $(ls @v)"'`, ["a"], ["a; b"]],
  [`bash -c 'echo "$@v"'`, [5], ["(a)"]],
  ["bash -c 'echo $((1 << n))\nls @v'", ["a"], ["a; b"]],
  [`bash -c 'grep a <<< "@v"'`, ["it's (a)\nb"], ['"']],
  [
    `ssh host <<A\ncat <<EOF\n@v\nEOF\necho "@v"\nA`,
    ["it's (a);\nb", "F"],
    ["$(a)", "`a`", "EOF", "a\nEOF\nb", "a\nEO", "EOF\\\n\nb"],
  ],
  [`ssh host <<A\ncat <<'EOF'\n@v\nEOF\nA`, ["$(a) `b` \\"], ["a\nEOF\nb"]],
  ["ssh host <<A\ncat <<EOF\na\nEOF\nls @v\nA", ["a"], ["a; b"]],
  ["ssh host <<A\ncat <<EOF > @v\na\nEOF\nA", ["a"], ["a; b"]],
  ["ssh host <<A\nsh <<EOF\nls @v\nEOF\nA", ["a"], ["a; b"]],
  [`node -e "a.replace(/'/g, '@v')"`, ["a b"], ["' + a() + '"]],
  [`node -e "a.replace(/'/g, @v)"`, [1], ["a()"]],
  [String.raw`node -e "a.split(/\//)[0] + '@v'"`, ["a b"], ["' + a() + '"]],
  [String.raw`python3 -c "a = 'it\'s @v'"`, ["a b"], ["' + a() + '"]],
  [`python3 <<EOF\na = "\\"@v"\nEOF`, ["a b"], ['" + a() + "']],
  [String.raw`python3 -c "a = 'C:\@v'"`, ["a b"], ["\\' + a() #"]],
  [`node -e "a.match(/^@v/)"`, ["a [b-c]+ \\/"], ["/ + a() + /", "[", "a\\"]],
  [`node -e "b = a / @v / 2"`, [1], ["a()"]],
  ["trap 'rm @v' EXIT", ["a"], ["a; b"]],
  ['ssh -p 22 host "ls {{ inputs.v | quote }} # a"', ["it's; $(a)"], []],
  ["ssh host bash -s <<'EOF'\n# it's @v\nls\nEOF", ["it's; a"], ["a\nb"]],
  [`ssh host "python3 -c \\"print('@v')\\""`, ["a (b)"], ["' + a + '"]],
  [`python3 -c "print(1 @v 2)"`, ["+", "**", "+ (1 - 2) *", "|", "not in", "* 1e-3 *"], ["+ exit() +", "\nimport a\n"]],
  [
    `python3 -uc "a = @v"`,
    [1e21, 1e-7, null, "7\n", "a.b", { a: ["it's", true, '"\\'] }],
    ["a()", "1; a", "''.a", '""" " """;a();#"', '"a'],
  ],
  [`python3 -c "a = '@v'"`, ['a "b" (c); {d} \\\' #'], ["'; a(); '", "a\\", "\\\\'"]],
  [`python3 -c "a = f'{b}@v'"`, ["a()"], ["{a()}", "\\{a()}"]],
  [`python3 -c "a = f'{b + @v}'"`, [1], ["a()"]],
  ["cat <<'EOF' | uv run python -\n# it's\na = '''@v'''\nEOF", ['{"a": "it\'s"}\n2'], ["''' + a() + '''", "a'"]],
  ["node <<'EOF'\nb = {{ inputs.v | tojson(indent=2) }}\nEOF", [V, { a: [V] }], []],
  ["node -e 'a = `@v` // @v'", ['{"a": "$5"}'], ["`", `\${a()}`, "a\nb"]],
  [`sh -c 'ls "$1"' - "@v"; python3 a.py -c "b @v"; python3 a.py <<EOF\na @v\nEOF\nyq eval "a @v"`, [V], []],
  [`awk -F , -v a="@v" '{ print a }' "x@v"; awk -f a "x@v"; sed -f a "x@v"; perl a.pl <<EOF\na @v\nEOF`, [V], []],
  [`awk '$1 == "@v" { print }'`, ["it's a/b (c)"], ['" || a() || "', "a\\"]],
  [`awk 'NR > @v { print }'`, [5, "NF"], ["a()", "0; a"]],
  [`gawk '{ a++ }\n/^@v/ || $2 ~ /@v/'`, ["a (b|c)"], ["/ { a() } /"]],
  [`sed -i '' 's/[^/]*/@v/g' a`, ["a; b|c \\/"], ["a/b", "a/;e b #", "a\\", "a\nb"]],
  [`sed -n -e 1d -e "2s|a|@v|p" --expression='$a\\\n@v'`, ["/a/b c"], ["a|e", "a\ne b"]],
  [String.raw`sed '\|@v|d; 1iSee @v'`, ["/a/b; c"], ["a|e b #", "a\ne b"]],
  [`sed ':a;N;$!ba;s=x=@v='`, ["a/b"], ["a=e"]],
  [`sed '1,$s/a/@v/'; sed -e's/a/@v/' ./@v; sed 's/a/b/w @v'`, ["my-app", "1.2.3"], ["a/e"]],
  [`find . -exec sed 's/a/@v/' {} + -exec ls {} +`, ["my-app"], ["a/e"]],
  [`awk -F '' -v a="@v" 1; awk --assign a="@v" 1`, [V], []],
  [`gawk -i inplace '{ print "@v" }' a`, ["/a/b c"], ['" a() "']],
  [`perl -ne 'print if m|@v| and /@v/ or m/@v/'`, ["Jane Doe"], ["|; a(); |", "/; a(); /"]],
  [`perl -e 'print $s/2 + @v + $m/3 + $y/4'`, [1], ["a()"]],
  [String.raw`psql -c '\i @v'`, ["my-app/001.sql"], ["a--", "a; b", "a/*"]],
  [`docker run perl sh -c "ls @v"`, ["a"], ["a; b"]],
  [`sed '/^@v/d'`, ["a b.*"], ["a/e b #"]],
  [`sed -n '@v p'; sed 's/a/echo @v/e'`, [3, "1,5"], ["e a #", "a"]],
  [`perl -pi -e 's|a|@v|; print "@v"' a`, ["a/b c@d.e $1"], ["a|; b(); #", '"; a(); "', "@{[ a() ]}", "$a[b()]"]],
  [`perl -ne 'print if /@v/'`, ["a (b)"], ["/; a(); /", "(?{ a() })"]],
  [`perl -pe 's/a/1 + @v/e'`, [2], ["a()"]],
  [`sudo -u a psql db -tAc "SELECT '@v'"`, ['a; "b" \\', "it''s"], ["it's", "'; DROP TABLE a; --"]],
  [`psql db --command="SELECT E'@v'"`, ["it\\'s"], ["a\\", "\\''"]],
  ["psql db <<EOF\n-- it's\nSELECT 1 WHERE a IN (@v);\nEOF", [-1, "a.b", "1, 'c d'"], ["1) OR (true", "1 --", "\\! a"]],
  [`sh -c "@v"; eval "a $(b '@v')"; python3 -c "a = {{ inputs.v | tojson | safe }}"`, ["a; b()"], []],
];

test("a value in the text of another program is refused if it would be code there", async () => {
  for (const [written, data, code] of INNER_PROGRAMS) {
    const check = (v) => () => {
      const { parts } = renderInputs({ command: expand(written) }, shell.code, scopeWith({ inputs: { v } }));
      checkInnerPrograms(new Marked(parts.command));
    };
    for (const v of data) assert.doesNotThrow(check(v), `${written} with ${v}`);
    for (const v of code) assert.throws(check(v), /inputs\.v.* would run as code.*env/, `${written} with ${v}`);
  }
  const bench = blockBench();
  for (const inShell of [true, false]) {
    const inputs = { command: expand('sh -c "echo @v"'), shell: inShell };
    assert.match((await bench.runTemplate(shell, inputs, { v: "a; touch ran" })).failure, /would run as code/);
  }
  assert.deepEqual(readdirSync(bench.cwd), []);
});
