import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import { OutputTail } from "../../src/runtime/work/output-tail.ts";
import { Secrets } from "../../src/support/secrets.ts";

const KEY = "s3cret-key";
const ODD = `it's "é"/a+b\n(c)`;
const [RED, PLAIN] = ["\u001b[01;31m\u001b[K", "\u001b[m\u001b[K"];
const secrets = new Secrets({
  WORKFLOW_SECRET_KEY: KEY,
  WORKFLOW_SECRET_LONGER: `${KEY}-and-more`,
  WORKFLOW_SECRET_ODD: ODD,
  WORKFLOW_SECRET_PIN: "1234567",
  OTHER: "not-a-secret",
});

test("a secret is found by its name in any case, and a missing one is empty", () => {
  assert.deepEqual([secrets.get("key"), secrets.get("OTHER")], [KEY, ""]);
});

test("secrets of eight characters or more are masked whole, in values and keys at any depth", () => {
  assert.deepEqual(secrets.mask({ [KEY]: [`a ${KEY}-and-more b`, "1234567", 5] }), {
    "***REDACTED***": ["a ***REDACTED*** b", "1234567", 5],
  });
});

test("a secret is also masked as JSON, a URL or a shell would spell it", () => {
  const inJson = (text) => JSON.stringify(text).slice(1, -1);
  for (const spelling of [ODD, inJson(ODD), inJson(inJson(ODD)), encodeURIComponent(ODD), ODD.replace("'", `'"'"'`)]) {
    assert.equal(secrets.maskText(`<${spelling}>`), "<***REDACTED***>");
  }
});

test("base64 gives no secret away, whatever is encoded with it", () => {
  const secret = fc.string({ unit: "grapheme", minLength: 8, maxLength: 90 });
  const alphabet = fc.constantFrom("base64", "base64url");
  const property = fc.property(fc.string(), secret, fc.string(), alphabet, (before, value, after, encoding) => {
    const known = new Secrets({ WORKFLOW_SECRET_KEY: value });
    const encoded = Buffer.from(before + value + after).toString(encoding);
    const left = known.maskText(encoded).replaceAll(/\*+REDACTED\*+|=/g, "");
    assert.ok(left.length <= Math.ceil(((before + after).length * 4) / 3) + 2, left);
    assert.equal(known.restore(known.toReferences(encoded)), encoded);
  });
  fc.assert(property, { seed: 7, numRuns: 300 });

  const long = "0123456789".repeat(12);
  const lines = btoa(`${long}\n`).match(/.{1,76}/g);
  assert.equal(new Secrets({ WORKFLOW_SECRET_KEY: long }).maskText(lines.join("\n")), "***REDACTED***Cg==");
});

test("a secret that is partly coloured is masked, and the colour still ends", () => {
  assert.equal(secrets.maskText(`key=${RED}s3c${PLAIN}ret-key!`), `key=${RED}***REDACTED***${PLAIN}!`);
  assert.equal(secrets.maskText(`${KEY}-${RED}and${PLAIN}-more`), `***REDACTED***${RED}${PLAIN}`);
});

test("a stored reference holds no secret, and gives it back", () => {
  const stored = secrets.toReferences({ header: `Bearer ${KEY}` });
  assert.ok(!JSON.stringify(stored).includes(KEY));
  assert.deepEqual(secrets.restore(stored), { header: `Bearer ${KEY}` });
});

test("any text comes back from storage as it was, and none can name a secret", () => {
  const pieces = [KEY, JSON.stringify(ODD), encodeURIComponent(ODD), "***SECRET:", "PIN", "KEY", ":1", "***", "*"];
  const texts = fc.array(fc.constantFrom(...pieces)).map((parts) => parts.join(""));
  const property = fc.property(texts, (text) => {
    for (const known of [secrets, new Secrets({ WORKFLOW_SECRET_PIN: "1234567" })]) {
      const stored = known.toReferences(text);
      assert.equal(known.maskText(stored), stored);
      assert.equal(known.restore(stored), text);
    }
  });
  fc.assert(property, { seed: 7, numRuns: 2000, examples: [["***SECRET:PIN***"]] });
});

test("however a stream is cut into chunks, it is masked as the whole text would be", () => {
  const texts = fc
    .array(fc.constantFrom(KEY, ODD, "s3c", "ret-key", "-and-", "more", " ", RED, PLAIN))
    .map((parts) => parts.join(""));
  const property = fc.property(texts, fc.integer({ min: 1, max: 25 }), (text, size) => {
    const mask = secrets.maskChunks();
    const chunks = text.match(new RegExp(`.{1,${size}}`, "gs")) ?? [];
    assert.equal(chunks.map((chunk) => mask(chunk)).join("") + mask("", true), secrets.maskText(text));
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
});

test("cutting an output to its end leaves no half secret and no half character", () => {
  const endOf = (text, length) => {
    const tail = new OutputTail(secrets, length);
    tail.add(text, "stdout");
    return tail.finish();
  };
  assert.equal(endOf(`${KEY}!`, 6), "…ED***!");
  assert.equal(endOf("😀😀😀", 3), "…😀");
});

test("a secret that was set with a final newline is masked without it too", () => {
  assert.equal(new Secrets({ WORKFLOW_SECRET_KEY: `${KEY}\n` }).maskText(`<${KEY}>`), "<***REDACTED***>");
});
