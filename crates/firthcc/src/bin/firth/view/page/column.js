// One column of text. Only the rows near its window exist as elements, so its length costs nothing.

import { sourceName } from "./data.js";
import { dataAt, html } from "./elements.js";

/** @import { Row } from "./rows.js" */
/** @import { Choice, Lights, Role } from "./selection.js" */

/** The height of a row in pixels, as in the style sheet. */
const ROW_HEIGHT = 18;
/** Rows are made in batches of this many, and for one batch beyond each end of the window. */
const BATCH = 16;
/** A column asks for room for at most so many characters. Pointing at a longer row shows all of it. */
const WIDEST = 46;

export class Column {
  /** @type {Row[]} */
  rows = [];
  /** The index of the row that the keys move from. */
  cursor = -1;
  /** @type {Lights | null} */
  #lights = null;
  #painted = "";
  /** @type {Row[] | undefined} They are made when the column is first opened. */
  #allRows;
  /** @type {string[]} */
  #leftOut = [];

  /**
   * @param {{title: string, summary: string, stage: number | null, makeRows: () => Row[]}} contents
   *   `stage` is that in which the rows' names hold; the source has none.
   * @param {(column: Column, choice: Choice | null) => void} choose
   */
  constructor({ title, summary, stage, makeRows }, choose) {
    this.stage = stage;
    this.makeRows = makeRows;
    this.choose = choose;
    this.sheet = html("div", { class: "sheet" });
    this.scroller = html("div", { class: "scroller", tabindex: "0", role: "listbox", "aria-label": title }, this.sheet);
    this.folder = html("button", { title: "Fold (f)", "aria-label": `Fold ${title}`, tabindex: "-1" }, "✕");
    const heading = html("h2", { title: summary }, title, html("small", {}, summary), this.folder);
    this.element = html("section", { class: "column", "data-title": title, hidden: "" }, heading, this.scroller);
    this.tab = html("button", { title: summary, "aria-pressed": "false" }, title);
    this.scroller.addEventListener("scroll", () => this.#paint());
    new ResizeObserver(() => this.#paint()).observe(this.scroller);
    this.sheet.addEventListener("click", (event) => {
      const row = dataAt(event, "row");
      // Painting would drop text that is being selected for copying.
      if (row && getSelection()?.isCollapsed !== false) this.pick(Number(row), dataAt(event, "name"));
    });
  }

  /**
   * Makes the column wide enough for most of its rows. It scrolls for the rest.
   * @param {Row[]} rows
   */
  #measure(rows) {
    const gutter = rows.reduce((most, row) => Math.max(most, row.gutter?.length ?? 0), 0) + 2;
    const lengthOf = (/** @type {Row} */ row) => row.text.replaceAll("\t", "    ").length + (row.note?.length ?? 0);
    const lengths = Uint32Array.from(rows, lengthOf).sort();
    const usual = Math.min(Math.max(lengths[Math.floor(lengths.length * 0.93)] ?? 0, 24), WIDEST);
    this.element.style.width = `${(usual + gutter) * 7.3 + 16}px`;
    this.sheet.style.cssText = `--gutter: ${gutter}ch; tab-size: 4; width: ${(lengths.at(-1) ?? 0) + gutter + 3}ch`;
  }

  get isOpen() {
    return !this.element.hidden;
  }

  set isOpen(isOpen) {
    this.element.hidden = !isOpen;
    this.tab.ariaPressed = String(isOpen);
    if (isOpen && !this.#allRows) {
      this.#measure((this.#allRows = this.makeRows()));
      this.leaveOut(this.#leftOut);
    }
  }

  /** @param {string[]} kinds The kinds of rows to leave out. */
  leaveOut(kinds) {
    const current = this.rows[this.cursor];
    this.#leftOut = kinds;
    this.rows = (this.#allRows ?? []).filter((row) => !kinds.some((kind) => row.kind.startsWith(kind)));
    this.cursor = this.rows.indexOf(current);
    this.sheet.style.height = `${this.rows.length * ROW_HEIGHT}px`;
    this.#painted = "";
  }

  /** How many rows fit in the window. */
  get pageLength() {
    return Math.floor(this.scroller.clientHeight / ROW_HEIGHT);
  }

  /**
   * Selects a row, or a name that it holds.
   * @param {number} index
   * @param {string} [word]
   */
  pick(index, word) {
    this.cursor = index;
    this.#reveal(index, 1);
    const name = word ?? this.rows[index].name;
    this.choose(this, name ? { stage: this.#stageOf(this.rows[index]), name } : null);
  }

  /**
   * Selects the first row that passes a test, starting at `start` and going round at the end if `wraps`.
   * @param {(row: Row, role: Role | undefined) => boolean} test
   * @param {{start?: number, step?: number, wraps?: boolean}} way
   * @returns {boolean} Whether there is one.
   */
  seek(test, { start = this.cursor + 1, step = 1, wraps = true } = {}) {
    const count = this.rows.length;
    for (let tried = 0, at = start; tried < count && (wraps || this.rows[at]); tried++, at += step) {
      const index = (at + count) % count;
      if (test(this.rows[index], this.#roleOf(this.rows[index]))) {
        this.pick(index);
        return true;
      }
    }
    return false;
  }

  /**
   * Brings the first row that passes a test into sight, without selecting it.
   * @param {(row: Row) => boolean} test
   */
  show(test) {
    this.#reveal(Math.max(this.rows.findIndex(test), 0), this.pageLength / 3);
  }

  /**
   * Shows a selection. If it was made elsewhere, the cursor goes to it, or else to something near it.
   * @param {Lights} lights
   * @param {boolean} follows
   */
  light(lights, follows) {
    this.#lights = lights;
    if (!this.isOpen) return;
    if (follows) {
      const roles = this.rows.map((row) => this.#roleOf(row));
      const firsts = [roles.indexOf("selected"), roles.indexOf("within"), roles.indexOf("user")];
      const first = firsts.find((index) => index >= 0);
      if (first !== undefined) this.#reveal((this.cursor = first), this.pageLength / 3);
    }
    this.#painted = "";
    this.#paint();
  }

  /**
   * Scrolls, if a row is out of sight, until it is `margin` rows from the edge.
   * @param {number} index
   * @param {number} margin
   */
  #reveal(index, margin) {
    const top = this.scroller.scrollTop / ROW_HEIGHT;
    if (index < top) this.scroller.scrollTop = (index - margin) * ROW_HEIGHT;
    else if (index >= top + this.pageLength - 1) {
      this.scroller.scrollTop = (index + 1 + 2 * margin - this.pageLength) * ROW_HEIGHT;
    }
  }

  /** @param {Row} row */
  #stageOf(row) {
    return this.stage !== null && row.kind === "removed" ? this.stage - 1 : this.stage;
  }

  /** @param {Row} row */
  #roleOf(row) {
    const stage = this.#stageOf(row);
    const role = (stage === null ? this.#lights?.source : this.#lights?.roles(stage))?.get(row.name ?? "");
    return row.kind === "removed" && role !== "selected" ? undefined : role;
  }

  #paint() {
    const top = Math.floor(this.scroller.scrollTop / ROW_HEIGHT / BATCH);
    const [first, end] = [Math.max(top - 1, 0) * BATCH, (top + 2) * BATCH + this.pageLength];
    if (!this.isOpen || this.#painted === `${first} ${end}`) return;
    this.#painted = `${first} ${end}`;
    this.sheet.style.paddingTop = `${first * ROW_HEIGHT}px`;
    this.sheet.replaceChildren(...this.rows.slice(first, end).map((row, offset) => this.#draw(row, first + offset)));
  }

  /**
   * @param {Row} row
   * @param {number} index
   */
  #draw(row, index) {
    const role = this.#roleOf(row);
    const attributes = {
      class: `row ${row.kind} ${role ?? ""} ${index === this.cursor ? "cursor" : ""}`,
      role: "option",
      title: [row.text.length > WIDEST ? row.text.trim() : "", row.hint].filter(Boolean).join("\n"),
      "aria-selected": String(role === "selected"),
      "data-row": String(index),
      "data-gutter": row.gutter ?? "",
    };
    const note = row.note ? [html("small", {}, row.note)] : [];
    return html("div", attributes, html("span", {}, ...this.#words(row, role)), ...note);
  }

  /**
   * A row's text in colours. The uses of a selected name are marked, and so is its word in the source.
   * @param {Row} row
   * @param {Role | undefined} role
   * @returns {(Node | string)[]}
   */
  #words({ text, words, name: rowName }, role) {
    const selected = this.stage === null || role !== "user" ? undefined : this.#lights?.selected[this.stage];
    const places = this.stage === null ? (this.#lights?.places ?? []) : [];
    const offsets = places.filter((place) => sourceName(place) === rowName).map((place) => offsetOf(place[2], text));
    const parts = [];
    let end = 0;
    for (const { 0: word, index, groups } of words ? text.matchAll(words) : []) {
      const kind = Object.keys(groups ?? {}).find((group) => groups?.[group]) ?? "";
      const isMarked = offsets.includes(index) || (kind === "name" && selected?.has(word));
      if (kind || isMarked) {
        const span = html("span", { class: isMarked ? `${kind} marked` : kind }, word);
        if (kind === "name") span.dataset.name = word;
        parts.push(text.slice(end, index), span);
        end = index + word.length;
      }
    }
    return [...parts, text.slice(end)];
  }
}

/**
 * Where in a line a column is. Columns count bytes, from one.
 * @param {number} column
 * @param {string} text
 */
function offsetOf(column, text) {
  return column ? new TextDecoder().decode(new TextEncoder().encode(text).slice(0, column - 1)).length : -1;
}
