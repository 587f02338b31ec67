import { unsafeHTML } from "/vendor/lit-html/directives/unsafe-html.js";
import MarkdownIt from "/vendor/markdown-it/markdown-it.esm.min.mjs";
import { html } from "../lib/lit.js";

// The only markup that the page does not write itself comes from here: no raw HTML, no images, only ordinary links.
const parser = new MarkdownIt({ html: false, breaks: true, linkify: true }).disable("image");
parser.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);
parser.linkify.set({ fuzzyLink: false });

parser.core.ruler.push("fit-the-page", ({ tokens }) => {
  for (const token of tokens.flatMap((block) => [block, ...(block.children ?? [])])) {
    if (token.type === "link_open") token.attrs?.push(["target", "_blank"], ["rel", "noopener noreferrer"]);
    // A cell's alignment comes as an inline style, which the page's policy forbids.
    const style = token.attrGet("style");
    if (style) token.attrs = [["class", String(style).replace("text-align:", "align-")]];
  }
});

/** @param {string} text */
export function markdown(text) {
  return html`<div class="prose">${unsafeHTML(parser.render(text))}</div>`;
}
