// A reader's comments on lines of a diff. The tab keeps them, through a reload too, until they are sent.
import { iconButton, typed } from "../lib/controls.js";
import { icon } from "../lib/icons.js";
import { html, live, nothing } from "../lib/lit.js";
import { redraw, redrawNow } from "../lib/redraw.js";
import { revealed } from "../lib/unseen.js";
import { t } from "../text/text.js";

/** @typedef {Omit<LineComment, "comment">} Spot */

/** Enough to tell a line by. One of a minified file may have megabytes. */
const LONGEST_TEXT = 500;

/** Give one to `changedFiles`, draw its `list` by the button that sends, and send `written` as the body's `lines`. */
export class LineComments {
  /** @type {LineComment[]} */
  #all;
  #key;

  /** @param {string} subject  Names what they are written for, such as one step of one run. */
  constructor(subject) {
    this.#key = `line comments ${subject}`;
    this.#all = JSON.parse(sessionStorage.getItem(this.#key) ?? "[]");
  }

  get written() {
    return this.#all.filter(({ comment }) => comment.trim());
  }

  clear() {
    this.#keep([]);
  }

  /**
   * Changes whenever a file's comments must be drawn again.
   * @param {FileChange} file
   */
  versionFor({ path, renamed_from }) {
    return JSON.stringify(this.#all.filter((each) => each.path === path || each.path === renamed_from));
  }

  /**
   * The button in a line's margin, and the box that goes below the line. A file is one stop for Tab, and arrows do the rest.
   * @param {FileChange} file
   * @param {import("./patch.js").Line} line
   * @param {boolean} isFirst
   */
  on({ path, renamed_from = path }, { before = 0, after, text: whole }, isFirst) {
    const text = whole.slice(0, LONGEST_TEXT);
    /** @type {Spot} */
    const spot = after
      ? { path, side: "new", line: after, text }
      : { path: renamed_from, side: "old", line: before, text };
    const comment = this.#all.find((each) => isAt(each, spot));
    /** @param {{ currentTarget: HTMLElement }} click */
    const write = ({ currentTarget }) => {
      if (!comment) this.#keep([...this.#all, { ...spot, comment: "" }]);
      redrawNow();
      const box = currentTarget.parentElement?.nextElementSibling;
      box?.querySelector("textarea")?.focus();
      box?.scrollIntoView({ block: "nearest" });
    };
    const label = t.lines.write[spot.side](spot.line);
    return {
      button: html`<button type="button" class="margin" data-stop tabindex=${isFirst ? 0 : -1} aria-label=${label} title=${label} @click=${write} @focus=${keepInSight}></button>`,
      box: comment ? this.#box(comment) : nothing,
    };
  }

  /**
   * All that would be sent, even those whose lines are folded away or no longer in the diff.
   * @param {string} heading
   */
  list(heading) {
    if (this.written.length === 0) return nothing;
    /** @param {LineComment} each */
    const item = (each) => html`<li>
      <div><code>${revealed(placeOf(each))}</code> <code class="quiet">${revealed(each.text.trim())}</code><p>${each.comment}</p></div>
      ${iconButton("trash", t.lines.remove(placeOf(each)), () => this.#remove(each))}
    </li>`;
    return html`<details class="fold plain line-comments">
      <summary>${icon("chevron")}${heading}</summary>
      <ul>${this.written.map(item)}</ul>
    </details>`;
  }

  /** @param {LineComment} comment */
  #box(comment) {
    /** @param {Event} event */
    const edit = (event) => {
      comment.comment = typed(event);
      this.#keep(this.#all);
    };
    /** @param {Event} event */
    const backToLine = ({ target }) => {
      const line = /** @type {Element} */ (target).closest(".line-comment")?.previousElementSibling;
      line?.querySelector("button")?.focus();
    };
    /** @param {KeyboardEvent} event */
    const leave = (event) => {
      if (event.key !== "Escape" || event.isComposing) return;
      // It must not also close a dialog that the diff is in.
      event.preventDefault();
      backToLine(event);
      if (!comment.comment.trim()) this.#remove(comment);
    };
    return html`<div class="line-comment">
      <textarea rows="2" aria-label=${t.lines.commentOn(placeOf(comment))} placeholder=${t.lines.placeholder} .value=${live(comment.comment)} @input=${edit} @keydown=${leave}></textarea>
      <span @click=${backToLine}>${iconButton("trash", t.lines.remove(placeOf(comment)), () => this.#remove(comment))}</span>
    </div>`;
  }

  /** @param {LineComment} comment */
  #remove(comment) {
    this.#keep(this.#all.filter((each) => each !== comment));
  }

  /** @param {LineComment[]} all */
  #keep(all) {
    this.#all = all;
    redraw();
    if (this.written.length > 0) sessionStorage.setItem(this.#key, JSON.stringify(this.written));
    else sessionStorage.removeItem(this.#key);
  }
}

/**
 * The text counts, so that a comment never moves to other code that has taken its line's number.
 * @param {Spot} one
 * @param {Spot} other
 */
function isAt(one, other) {
  return one.line === other.line && one.path === other.path && one.side === other.side && one.text === other.text;
}

/** @param {{ currentTarget: HTMLElement }} focus */
function keepInSight({ currentTarget }) {
  // A pointer's press would lose its target if the line moved under it.
  if (currentTarget.matches(":focus-visible")) currentTarget.scrollIntoView({ block: "nearest" });
}

/** @param {Spot} spot */
function placeOf({ path, side, line }) {
  return side === "new" ? `${path}:${line}` : t.lines.removed(`${path}:${line}`);
}
