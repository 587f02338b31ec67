// Characters that show nothing, or reorder those around them, and so could hide what a text says.
import { html } from "./lit.js";

const IN_CODE = /([^\P{Cc}\t]|[\p{Cf}\p{Zl}\p{Zp}])/u;
/** Line ends are left, and so are joiners, since scripts and emoji need them. */
const IN_TEXT = /[^\P{Cc}\t\n\r]|\r(?!\n)|[^\P{Cf}\u200c\u200d]/gu;

/** @param {string} text */
export function spelt(text) {
  return text.replace(IN_TEXT, (character) => `‹${nameOf(character)}›`);
}

/** @param {string} line  Of code, or a file's name. */
export function revealed(line) {
  if (!IN_CODE.test(line)) return line;
  return line.split(IN_CODE).map((part, at) => (at % 2 ? html`<span class="revealed">${nameOf(part)}</span>` : part));
}

/** @param {string} character */
function nameOf(character) {
  return character === "\r" ? "CR" : `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
}
