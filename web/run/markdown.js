// Markdown that hides nothing: whoever approves a text must see every character of it that is not markup.
import { unsafeHTML } from "/vendor/lit-html/directives/unsafe-html.js";
import MarkdownIt from "/vendor/markdown-it/markdown-it.esm.min.mjs";
import { html } from "../lib/lit.js";
import { spelt } from "../lib/unseen.js";

/** @typedef {ReturnType<typeof parser.parse>[number]} Token */

/** What may be a block's markup, and so need not be found in its text. */
const TABLE_MARKUP = /[\s|:\\-]/g;
const BLOCK_MARKUP = /[\s|:\\>#=+*_~`.)-]/g;
/** Beside one of these, a star is part of a name, a pattern or a sum. */
const TOUCHES_BEFORE = /[\w/\\.*]$/;
const TOUCHES_AFTER = /^([\w/\\*]|\.\w)/;

// The only markup that the page does not write itself comes from here: no raw HTML, no images, only ordinary links.
// Link definitions, backslashes and entities are left as text, since reading them would drop characters.
const parser = new MarkdownIt({ html: false, breaks: true, linkify: true }).disable([
  "image",
  "reference",
  "escape",
  "entity",
]);
parser.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);
parser.normalizeLinkText = (url) => url;
parser.linkify.set({ fuzzyLink: false });

parser.core.ruler.after("block", "keep-whole-blocks", (state) => {
  const lines = state.src.split("\n");
  state.tokens = topBlocks(state.tokens).flatMap((tokens) => {
    const source = lines.slice(...(tokens[0]?.map ?? [0, 0])).join("\n");
    return isWhole(tokens, source)
      ? tokens
      : Object.assign(new state.Token("code_block", "code", 0), { content: source });
  });
});

parser.core.ruler.push("show-everything", ({ tokens, Token }) => {
  const textToken = (/** @type {string} */ content) => Object.assign(new Token("text", "", 0), { content });
  for (const block of tokens) {
    if (block.type === "list_item_open" && block.info) block.attrSet("value", block.info);
    if (!block.children) continue;
    const inline = block.children;
    for (const [open, close] of pairsIn(inline)) {
      const [opening, closing] = /** @type {[Token, Token]} */ ([inline[open], inline[close]]);
      if (opening.type === "link_open") {
        if (!opening.markup) closing.meta = { after: ` (${opening.attrs?.map(([, value]) => value).join(" ")})` };
      } else if (!isEmphasis(inline, open, close))
        [inline[open], inline[close]] = [textToken(opening.markup), textToken(closing.markup)];
    }
    block.children = inline.flatMap((token) =>
      token.meta?.after ? [token, textToken(String(token.meta.after))] : token,
    );
  }
});

parser.core.ruler.push("fit-the-page", ({ tokens }) => {
  for (const token of tokens.flatMap((block) => [block, ...(block.children ?? [])])) {
    if (token.type === "link_open") token.attrs?.push(["target", "_blank"], ["rel", "noopener noreferrer"]);
    if (token.type === "table_open") token.attrs = [["tabindex", "0"]];
    // A cell's alignment comes as an inline style, which the page's policy forbids.
    const style = token.attrGet("style");
    if (style) token.attrs = [["class", String(style).replace("text-align:", "align-")]];
  }
});

parser.renderer.rules.fence = (tokens, at) => {
  const [info, content] = [tokens[at]?.info, tokens[at]?.content].map((text = "") => parser.utils.escapeHtml(text));
  return `<pre>${info ? `<small>${info}</small>` : ""}<code>${content}</code></pre>`;
};

/** @param {string} text */
export function markdown(text) {
  return html`<div class="prose">${unsafeHTML(parser.render(spelt(text)))}</div>`;
}

/** @param {Token[]} tokens */
function topBlocks(tokens) {
  const starts = tokens.flatMap(({ level, nesting }, at) => (level === 0 && nesting >= 0 ? at : []));
  return starts.map((start, at) => tokens.slice(start, starts[at + 1]));
}

/**
 * The parser drops a row's extra cells and whatever is nested too deeply, and splits a cell at a bar inside code.
 * @param {Token[]} tokens
 * @param {string} source
 */
function isWhole(tokens, source) {
  const markup = tokens[0]?.type === "table_open" ? TABLE_MARKUP : BLOCK_MARKUP;
  const kept = tokens.map(({ info, content }) => info + content).join("");
  const cells = tokens.filter((_, at) => /^t[dh]_open$/.test(tokens[at - 1]?.type ?? ""));
  const splitsCode = cells.some(({ content }) => (content.match(/`+/g)?.length ?? 0) % 2 === 1);
  return !splitsCode && kept.replace(markup, "") === source.replace(markup, "");
}

/**
 * The places of each opening token and its closing one.
 * @param {Token[]} tokens
 * @returns {[number, number][]}
 */
function pairsIn(tokens) {
  /** @type {number[]} */
  const open = [];
  return tokens.flatMap(({ nesting }, at) => {
    if (nesting > 0) open.push(at);
    return nesting < 0 ? [/** @type {[number, number]} */ ([open.pop() ?? 0, at])] : [];
  });
}

/**
 * Underscores are always taken for text, as in `__init__.py`, and stars in `src/*.js,*.ts` or `2*3*4`.
 * @param {Token[]} tokens
 * @param {number} open
 * @param {number} close
 */
function isEmphasis(tokens, open, close) {
  const textAt = (/** @type {number} */ at) => (tokens[at]?.type === "text" ? tokens[at].content : "");
  const touches = TOUCHES_BEFORE.test(textAt(open - 1)) || TOUCHES_AFTER.test(textAt(close + 1));
  return !tokens[open]?.markup.startsWith("_") && !touches && !/^[./]/.test(textAt(open + 1));
}
