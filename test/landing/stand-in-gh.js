// Stands in for `gh pr`, with those of gh 2.102's flags, fields and replies that Stepgate uses. Any other is an error.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";

const FLAGS = { view: ["json"], create: ["head", "base", "title", "body-file"], edit: ["base", "body-file"] };
const FIELDS = ["url", "state", "body"];

const { GH_STATE: file, GH_FAILS: complaint } = process.env;
const [noun, verb, ...args] = process.argv.slice(2);
const options = Object.fromEntries(FLAGS[verb].map((name) => [name, { type: "string" }]));
const { values, positionals } = parseArgs({ args, options, allowPositionals: verb !== "create" });
const all = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : [];
const head = values.head ?? positionals[0];
const found = all.find((each) => each.head === head);
const fail = (message, code = 1) => {
  console.error(message);
  process.exit(code);
};

if (noun !== "pr") fail(`unknown command "${noun}" for "gh"`);
if (complaint) fail(complaint, 4);
if (!found && verb !== "create") fail(`no pull requests found for branch "${head}"`);
if (verb === "view") {
  const fields = values.json.split(",").map((field) => (FIELDS.includes(field) ? field : fail("Unknown JSON field")));
  console.log(JSON.stringify(found, fields));
} else {
  if (verb === "create" && found) fail(`a pull request for branch "${head}" already exists:\n${found.url}`);
  const { "body-file": bodyFile, ...given } = values;
  const fresh = { url: `https://github.example/acme/lib/pull/${all.length + 1}`, state: "OPEN" };
  const now = Object.assign(found ?? fresh, given, { body: readFileSync(bodyFile === "-" ? 0 : bodyFile, "utf8") });
  writeFileSync(file, JSON.stringify(found ? all : [...all, now]));
  console.log(now.url);
}
