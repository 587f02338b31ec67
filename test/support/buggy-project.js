// A small project whose tests pass, and the edits with which an agent shows its bug and fixes it.
const sum = (body) => `module.exports = (a, b) => ${body};\n`;
const check = (a, b) => `require("node:assert").equal(require("../src/sum.js")(${a}, ${b}), ${a + b});\n`;

export const BUGGY_PROJECT = {
  "package.json": JSON.stringify({ scripts: { test: "node test/sum.js" } }),
  ".npmrc": "update-notifier=false\n",
  "src/sum.js": sum("a * b"),
  "test/sum.js": check(2, 2),
};
export const FAILING_TEST = { "test/sum.js": check(2, 2) + check(2, 3) };
export const FIX = { "src/sum.js": sum("a + b") };
