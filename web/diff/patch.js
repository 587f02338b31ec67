// Reads the patches that Git prints.

/**
 * @typedef {object} Line
 * @property {"context" | "added" | "removed" | "hunk" | "note"} kind
 * @property {string} text
 * @property {number} [before]  Its number in the old file.
 * @property {number} [after]
 * @property {[number, number]} [edited]  The part in which it differs from the line that it replaces, or that replaces it.
 */

const HUNK = /^@@ -(\d+)\S* \+(\d+)\S* @@ ?(.*)/s;

/**
 * One text for each file, in the order of the file list. Git gives a file that became a link two, under one heading.
 * @param {string} patch
 */
export function splitByFile(patch) {
  /** @type {string[]} */
  const files = [];
  for (const part of patch ? patch.split(/(?<=\n)(?=diff --git )/) : []) {
    if (files.at(-1)?.startsWith(part.slice(0, part.indexOf("\n") + 1))) files[files.length - 1] += part;
    else files.push(part);
  }
  return files;
}

/**
 * @param {string} patch  Of one file. It may end anywhere.
 * @returns {Line[]}
 */
export function linesOf(patch) {
  /** @type {Line[]} */
  const lines = [];
  let [before, after, inHunk] = [0, 0, false];
  for (const line of patch.replace(/\n$/, "").split("\n")) {
    // With diff.suppressBlankEmpty, an empty line that stays has no sign.
    const [sign, text, hunk] = [line[0] ?? " ", line.slice(1), HUNK.exec(line)];
    if (hunk) {
      [before, after, inHunk] = [Number(hunk[1]), Number(hunk[2]), true];
      if (Math.max(before, after) > 1) lines.push({ kind: "hunk", text: hunk[3] ?? "" });
    } else if (line.startsWith("diff --git ")) inHunk = false;
    else if (!inHunk) {
      if (/^((old|new) mode|new file mode (?!100644))/.test(line)) lines.push({ kind: "note", text: line });
    } else if (sign === "+") lines.push({ kind: "added", text, after: after++ });
    else if (sign === "-") lines.push({ kind: "removed", text, before: before++ });
    else if (sign === " ") lines.push({ kind: "context", text, before: before++, after: after++ });
    else if (sign === "\\") lines.push({ kind: "note", text: text.trim() });
  }
  markEdits(lines);
  return lines;
}

/**
 * Where some lines are replaced by as many, each is taken to be an edit of its opposite.
 * @param {Line[]} lines
 */
function markEdits(lines) {
  const signs = lines.map(({ kind }) => (kind === "removed" ? "-" : kind === "added" ? "+" : " ")).join("");
  for (const { index, 0: block } of signs.matchAll(/-+\+*/g)) {
    const count = block.indexOf("+");
    for (let at = 0; 2 * count === block.length && at < count; at++)
      markEdit(/** @type {Line} */ (lines[index + at]), /** @type {Line} */ (lines[index + count + at]));
  }
}

/**
 * @param {Line} old
 * @param {Line} next
 */
function markEdit(old, next) {
  const [one = [], other = []] = [old, next].map(({ text }) => text.match(/[\p{L}\p{N}_]+|./gsu) ?? []);
  const shortest = Math.min(one.length, other.length);
  let [first, last] = [0, 0];
  while (first < shortest && one[first] === other[first]) first++;
  while (first + last < shortest && one.at(-1 - last) === other.at(-1 - last)) last++;
  const [start, end] = [one.slice(0, first).join(""), one.slice(one.length - last).join("")];
  if ((start + end).trim() === "") return;
  for (const line of [old, next]) line.edited = [start.length, line.text.length - end.length];
}
