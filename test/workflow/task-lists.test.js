// The tasks of `--each`, in each format.
import assert from "node:assert/strict";
import { test } from "node:test";
import { readTasks } from "../../src/workflow/task-lists/tasks.ts";

const TEXT = { type: "str", required: true };
const read = (name, text, inputs = { bug: TEXT }, shared = {}) =>
  readTasks(text, name, { inputs, plan: { name: "flow", steps: [] } }, shared);
const bugs = (...args) => read(...args).tasks.map(({ inputs }) => inputs.bug);
const whole = (...args) => read(...args).tasks.map(({ where: _, ...task }) => JSON.parse(JSON.stringify(task)));
const url = (number) => `https://github.com/o/r/issues/${number}`;

const SAME_TWO = {
  "lines.txt": "# Bugs\n\nOne\n---------\n,,\n[x] Done\n[ ] Two, too\n\nOne\n",
  "underlined.txt": "Open bugs\n=========\n• One\n\nLater\n-----\n• Two, too",
  "old-mac.txt": "One\rTwo, too\r",
  "maps.jsonl": '{"bug": "One"}\n{}\n{"title": "Two, too"}\n{"bug":"One"}',
  "texts.json": '[\n  "One",\n  "",\n  null,\n  "Two, too"\n]\n',
  "pasted.json": '```json\n// From the tracker\n["One", "Two, too"]\n```\n',
  "two pages": '[{"title":"One"}]\n[{"title":"Two, too","body":null}]\n[]',
  "marked.txt": "To do:\n- One\n- [X] Done\n\n* * *\n\n1) Two, too",
  "list.md":
    "---\ntags:\n  - notes\n---\n# Bugs\nSome words.\n\n<!--\n- Hidden\n-->\n```\n- Code\n```\n> - Quoted\n\n1. One\n2. ~~Struck~~\n3.\n\n***\n- Cart\n  - [x] Done\n  - [ ] Two, too\n",
  "board.md": "## Doing\n- One\n\n## Done ✓\n- Old\n\nNext\n----\n- Two, too\n",
  "one column.csv": "Bug\nOne\n\nTwo, too\n",
  "quoted.CSV": 'bug\n"One"\n"Two, too"',
  "excel.csv": "sep=;\r\nSprint 4;;\r\n;;\r\nID;Summary;Owner;\r\n1;One;Ann;\r\n;;;\r\n2;Two, too;Bo;\r\nTotal;;2",
  "tracker.csv": 'Task,Status\nOne,Open\nOld,Done\nNo,Won’t Do\n"Two, too",',
  "dry run": '{"title":"One","inputs":{"bug":"One"}}\n{"title":"Two","issue":{"number":2},"inputs":{"bug":"Two, too"}}',
  "spaced.csv": 'id, title \n1, One\nid, title\n2, "Two, too"',
  "tabs.tsv": "title\towner\nOne\tAnn\nTwo, too",
};
for (const [name, text] of Object.entries(SAME_TWO))
  test(`${name} has its two tasks and no other`, () => assert.deepEqual(bugs(name, text), ["One", "Two, too"]));

test("a title may begin like a mark", () => {
  const titles = [
    "[cli] It hangs",
    "#12 is back",
    "--help is cut",
    "-0 prints as 0",
    "*.md is ignored",
    "{{x}} stays",
    "1.5 rounds down",
    "42",
    "Sort by date, title, number",
    '"Save" is grey',
  ];
  for (const title of titles) assert.deepEqual(bugs("bugs.txt", title), [title]);
  assert.deepEqual(bugs("bugs.txt", titles.join("\n")), titles);
  assert.deepEqual(bugs("bugs.md", titles.map((title) => `- ${title}`).join("\n")), titles);
});

test("an item keeps its later lines, its code and what is nested in it", () => {
  const first = "It crashes\non empty input\n- [x] Seen\n  - on Linux\n\n```\n- no task\n\n# nor this\n```";
  const text = `- [ ] ${first.replace(/\n(?=.)/g, "\n  ")}\n10. It is\nwrapped`;
  assert.deepEqual(bugs("bugs.md", text), [first, "It is\nwrapped"]);
});

test("what is left out is named, with why", () => {
  const { leftOut } = read("bugs.txt", "# of rows is wrong\nOne\n[x] Done\nOne\n7\tCLOSED\tOld\t\t2020");
  assert.deepEqual(
    leftOut.map(({ place, as }) => `${place}: ${as}`),
    ["Line 1: a heading or a comment", "Line 3: done", "Line 4: the same as line 2", "Line 5: closed"],
  );
  assert.deepEqual(read("a.csv", "title,Steps\nOne,Click").leftOut, [
    { place: 'What is under "Steps"', as: "for no input" },
  ]);
  assert.deepEqual(bugs("issues.json", '[{"body":"a,title,url,b"}]'), ["a,title,url,b"]);
  assert.deepEqual(bugs("issues.json", "[]"), []);
  assert.deepEqual(read("a.md", "- One\n\n<details>\n- Two\n</details>\n\n<!--\n- Three\n-->").leftOut, [
    { place: "Line 3", as: "not in a list" },
  ]);
  const closed = JSON.stringify({ title: "Old", url: url(1), state: "CLOSED" });
  assert.deepEqual(read("-", closed, { issue: { ...TEXT, type: "dict" } }).tasks, []);
});

test("an issue is its title and body, and keeps its number and address", () => {
  const issue = { body: 'Steps:\r\n- "a", b', labels: [{ name: "bug" }], number: 7, title: "It hangs", url: url(7) };
  const task = {
    inputs: { bug: 'It hangs\n\nSteps:\n- "a", b' },
    title: "It hangs",
    issue: { number: 7, url: url(7) },
  };
  for (const text of [JSON.stringify([issue, issue]), JSON.stringify([issue], null, 2), JSON.stringify(issue, null, 2)])
    assert.deepEqual(whole("standard input", text), [task]);
  const csv = `Number,Title,Body,URL,Owner\n#7,It hangs,"Steps:\r\n- ""a"", b",${url(7)},Ann`;
  assert.deepEqual(whole("issues.csv", csv), [task]);

  const issuesOf = (...list) => whole("-", JSON.stringify(list)).map((each) => each.issue);
  assert.deepEqual(issuesOf({ title: "A" }, { title: "A", number: 1 }, { title: "A", url: url(2) }, { body: "B" }), [
    undefined,
    { number: 1 },
    { number: 2, url: url(2) },
    undefined,
  ]);
  assert.deepEqual(issuesOf({ title: "A", url: "https://api.github.com/x", html_url: url(3) }), [
    { number: 3, url: url(3) },
  ]);
  assert.deepEqual(whole("-", "7\tOPEN\tIt hangs\tbug\t2026-01-01T00:00:00Z"), [
    { inputs: { bug: "It hangs" }, title: "It hangs", issue: { number: 7 } },
  ]);
});

test("a record may give the workflow's own inputs, whatever they are called", () => {
  const inputsOf = (...args) => whole(...args).map(({ inputs }) => inputs);
  const two = { bug: TEXT, area: TEXT };
  assert.deepEqual(inputsOf("a.csv", "Area,Bug,Notes\ncart,One,x", two), [{ area: "cart", bug: "One" }]);
  assert.deepEqual(inputsOf("a.csv", "bug,description\nOne,More"), [{ bug: "One\n\nMore" }]);
  assert.deepEqual(inputsOf("a.csv", "area,title\ncart,One", two), [{ area: "cart", bug: "One" }]);
  assert.deepEqual(Object.values(inputsOf("a", "One", two, { area: "cart" })[0]), ["One", "cart"]);
  assert.deepEqual(inputsOf("a", '{"title":"A","body":"B"}', { title: TEXT }), [{ title: "A\n\nB" }]);
  assert.deepEqual(whole("a", '{"number":"x","url":"y"}', { number: TEXT, url: TEXT }), [
    { inputs: { number: "x", url: "y" } },
  ]);
  assert.deepEqual(inputsOf("a", '["a","b"]\n["c"]', { all: { ...TEXT, type: "list" } }), [
    { all: ["a", "b"] },
    { all: ["c"] },
  ]);
  assert.deepEqual(whole("a", '{"number":5}', { map: { ...TEXT, type: "dict" } }), [
    { inputs: { map: { number: 5 } } },
  ]);
});

test("a list that is broken, or could be read in two ways, is refused with the place and the cause", () => {
  for (const [name, text, said] of [
    ["a.txt", "- sign is dropped\nAnother bug", /Line 1 of a.txt is an item of a list, and line 2 is not/],
    ["a.txt", "One\n```\nat line 3\n```", /Line 2 of a.txt begins a block of code/],
    ["a.md", "- One\n".repeat(100_001), /over the limit of 100,000 lines/],
    ["a.md", "## One\nSome words", /No line of a.md is an item/],
    ["a.json", '[\n  {"title": "One"},\n', /Line 1 of a.json begins as JSON, but is not valid/],
    ["a.json", '[{"number": 1}]', /Item 1 .* has no title and no body.*--json number,title,body,url/],
    ["a.json", '{\n"issues": []\n}', /"issues" is not an input/],
    ["a.json", '{"title": "A", "url": "javascript:alert(1)"}', /is no web address/],
    ["a.json", '{"title": "A", "number": "1, closes #2"}', /is no issue's number/],
    ["a.csv", "One,Ann\nTwo,Bo", /no header.*"bug" or "title"/],
    ["a.csv", "Name,Type\nOne,Bug\nTwo,Chore", /no header/],
    ["a.csv", "One,bug\nTwo,bug\nThree,chore", /no header/],
    ["a.csv", 'id,title\n1,"One\nmore"\n2,Two, too', /Line 4 of a.csv has more cells than the header/],
    ["a.csv", 'id,title\n1,"One\n2,Two', /Line 2 of a.csv is not valid CSV/],
    ["a.csv", "title,Title\nOne,Two", /two columns called "title"/],
    ["standard input", "number,title\n1,One", /is a table's header/],
    ["a.txt", "O\0n\0e\0", /is not UTF-8 text/],
  ])
    assert.throws(() => read(name, text), said);
});
