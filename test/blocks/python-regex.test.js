import assert from "node:assert/strict";
import { test } from "node:test";
import { applyOperation } from "../../src/blocks/files/operations.ts";

const raw = String.raw;
const sub = (pattern, replacement, text, flags) =>
  applyOperation(text, { type: "regex_replace", pattern, replacement, flags });

test("patterns and replacements mean what they do in Python", () => {
  for (const [pattern, replacement, text, expected, flags] of [
    [raw`(?P<k>\w+)=(\d+)`, raw`\2:\g<k>\g<1>0`, "clé=٣", "٣:cléclé0"],
    ["(?P<c>.)(?P=c)", raw`[\g<0>]$1\n\\\.`, "aab", "[aa]$1\n\\\\.b"],
    ["(a)|b", raw`<\1>`, "ab", "<a><>"],
    ["$", "!", "a\n", "a!\n!"],
    [raw`\A.|.\Z`, "_", "abc", "_b_"],
    ["^b.c$", "_", "a\nB\nc\nd", "a\n_\nd", ["IGNORECASE", "MULTILINE", "DOTALL"]],
    ["(?im)^a", "_", "A\na\ra", "_\n_\ra"],
    ["(?x) a \\  b # note\n [ ]", "_", "a b ", "_"],
    ["(?i:[a-c])b", "_", "Ab AB", "_ AB"],
    [raw`\bé\b`, "_", "é aé", "_ aé"],
    [raw`(?a)\w`, "_", "aé", "_é"],
    [raw`[]\W-]|[^\S\n]`, "_", "a]-!", "a___"],
    [raw`{x}\-\"a{,2}`, "_", '{x}-"aaa', "_a"],
    ["a++a|(?>b*)b", "_", "aabb", "aabb"],
    [raw`\x41\101\U0001F600`, "_", "AA😀", "_"],
    [raw`\B`, "_", "😀😀", "_😀_😀_"],
    ["x*", "-", "axb", "-a--b-"],
  ]) {
    assert.equal(sub(pattern, replacement, text, flags), expected, pattern);
  }
});

test("a malformed pattern or replacement is named, even if nothing matches", () => {
  for (const pattern of ["(", ")", "[a", "*", raw`\q`, raw`\2`, "[z-a]", "(?<n>a)", "(a)(?(1)b)", "a\\"]) {
    assert.throws(() => sub(pattern, "", ""), /Invalid pattern/, pattern);
  }
  for (const replacement of [raw`\1`, raw`\g<n>`, raw`\d`, "\\"]) {
    assert.throws(() => sub("a", replacement, ""), /Invalid replacement/, replacement);
  }
});

test("a pattern that backtracks without end is stopped", () => {
  assert.throws(() => sub("(a+)+$", "", `${"a".repeat(60)}!`), /took more than 2 s/);
});
