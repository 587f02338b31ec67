import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { ENGINES } from "../../src/blocks/sql/driver.ts";
import { planRaw } from "../../src/blocks/sql/raw.ts";
import { tokenize } from "../../src/blocks/sql/tokens.ts";

const SEEDED = { seed: 7, numRuns: 500 };
const PIECES = [..."?;'\"`\\[]#$:\n é🐕", "$1", "%s", ":a", "--", "/*", "*/", "$$", "::", "E"];
const noise = fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }).map((pieces) => pieces.join(""));

const doubled = (mark) => (text) => mark + text.replaceAll(mark, mark + mark) + mark;
const escaped = (mark) => (text) => mark + text.replaceAll("\\", "\\\\").replaceAll(mark, `\\${mark}`) + mark;
const line = (start) => (text) => `${start} ${text.replaceAll("\n", "")}\n`;
const comment = (text) => `/* ${text.replaceAll("*", "")} */`;
const HIDING_PLACES = {
  sqlite: [doubled("'"), doubled('"'), doubled("`"), (text) => `[${text.replaceAll("]", "")}]`, line("--"), comment],
  postgresql: [
    doubled("'"),
    doubled('"'),
    (text) => `E${escaped("'")(text)}`,
    (text) => `$tag$${text}$tag$`,
    (text) => `/* ${comment(text)} ? */`,
    () => "x::text ?| y[1:n]",
    line("--"),
  ],
  mariadb: [escaped("'"), escaped('"'), doubled("`"), line("--"), line("#"), comment],
};
const STYLES = [() => "?", () => "%s", (index) => `$${index + 1}`, (index) => `:p${index}`];

for (const engine of ENGINES) {
  test(`${engine}: tokens spell the text they came from, whatever it is`, () => {
    const roundTrip = (text) => tokenize(text, engine).reduce((all, token) => all + token.text, "") === text;
    fc.assert(fc.property(fc.oneof(noise, fc.string({ unit: "binary" })), roundTrip), SEEDED);
  });

  test(`${engine}: placeholders are translated, and nothing in a string, comment or cast is`, () => {
    const hidden = fc.tuple(fc.constantFrom(...HIDING_PLACES[engine]), noise).map(([hide, text]) => hide(text));
    const property = fc.property(fc.array(hidden, { minLength: 1 }), fc.constantFrom(...STYLES), (parts, style) => {
      const write = (placeholder) => `SELECT ${parts.map((part, index) => `${part} ${placeholder(index)} `).join("")}`;
      const values = parts.map((_, index) => index);
      const text = write((index) => (engine === "postgresql" ? ` $${index + 1} ` : "?"));
      assert.deepEqual(planRaw(write(style), values, engine).statements, [{ text, values }]);
    });
    fc.assert(property, SEEDED);
  });

  test(`${engine}: a string of megabytes is one token`, () => {
    assert.equal(tokenize(`'${"ab\\n".repeat(2_000_000)}'`, engine).length, 1);
  });
}

test("PostgreSQL's ? operator is left alone beside another style, or with no params", () => {
  const textOf = (sql, params) => planRaw(sql, params, "postgresql").statements[0].text;
  assert.equal(textOf("SELECT a ? 'k'"), "SELECT a ? 'k'");
  assert.equal(textOf("SELECT a ? $1", ["k"]), "SELECT a ?  $1 ");
  assert.equal(textOf("SELECT a ? :k::text, :k", { k: "k" }), "SELECT a ?  $1 ::text,  $1 ");
});
