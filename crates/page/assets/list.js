// A list of any length. Only the rows in view exist, and one of them is under the cursor.

/** Browsers cap the height of an element, so longer lists scroll faster. */
const MAX_LIST_HEIGHT = 8e6;
let listsMade = 0;

class VirtualList {
  count = 0;
  cursor = 0;
  /** The distance from the first row to the top of the view. */
  offset = 0;
  #scrollTop = 0;
  #id = `list-${listsMade++}`;
  #rows = el("div", "rows");
  #centre = false;

  /**
   * @param {object} options
   * @param {string} options.label
   * @param {number} options.rowHeight
   * @param {(index: number) => HTMLElement} options.row
   * @param {(index: number) => void} [options.moved] The cursor is on another row.
   * @param {(index: number) => void} [options.opened] By Enter.
   * @param {(index: number) => void} [options.clicked]
   * @param {() => void} [options.drawn]
   */
  constructor(options) {
    this.options = options;
    this.element = el("div", { className: "list", tabIndex: 0, role: "listbox", ariaLabel: options.label }, this.#rows);
    this.element.onscroll = () => this.#scrolled();
    this.element.onkeydown = (event) => this.#press(event);
    new ResizeObserver(() => this.#scrollTo(this.offset)).observe(this.element);
  }

  /** @param {number} count */
  reset(count) {
    this.count = count;
    this.#rows.style.height = `${Math.min(count * this.options.rowHeight, MAX_LIST_HEIGHT)}px`;
    this.#rows.replaceChildren();
    this.offset = 0;
    this.moveTo(0);
  }

  /** @type {(index: number, centre?: boolean) => void} */
  moveTo(index, centre = false) {
    const { rowHeight, moved } = this.options;
    this.cursor = Math.max(0, Math.min(index, this.count - 1));
    this.#centre = centre;
    const top = this.cursor * rowHeight;
    this.#scrollTo(Math.min(top, Math.max(this.offset, top + rowHeight - this.element.clientHeight)));
    moved?.(this.cursor);
  }

  /** How far the rows move for each pixel of scrolling. */
  get #speed() {
    const [full, view] = [this.count * this.options.rowHeight, this.element.clientHeight];
    return full > MAX_LIST_HEIGHT ? (full - view) / (MAX_LIST_HEIGHT - view) : 1;
  }

  /** @param {number} offset */
  #scrollTo(offset) {
    const [{ rowHeight }, view] = [this.options, this.element.clientHeight];
    if (view === 0) return;
    if (this.#centre) offset = this.cursor * rowHeight - Math.round(view / 3);
    this.#centre = false;
    this.offset = Math.max(0, Math.min(offset, this.count * rowHeight - view));
    this.element.scrollTop = this.offset / this.#speed;
    this.#scrollTop = this.element.scrollTop;
    this.#draw(true);
  }

  #scrolled() {
    if (this.element.scrollTop === this.#scrollTop) return;
    this.#scrollTop = this.element.scrollTop;
    this.offset = this.#scrollTop * this.#speed;
    this.#draw(false);
  }

  /** @type {Map<number, HTMLElement>} */
  #shown = new Map();

  /** Rows that stay in view are kept, and with them any text that is selected. */
  #draw(/** @type {boolean} */ cursorMoved) {
    const { rowHeight, drawn } = this.options;
    const first = Math.max(0, Math.floor(this.offset / rowHeight) - 8);
    const end = Math.min(this.count, Math.ceil((this.offset + this.element.clientHeight) / rowHeight) + 8);
    for (const [index, row] of this.#shown) {
      if (index >= first && index < end && row.parentNode) continue;
      row.remove();
      this.#shown.delete(index);
    }
    /** @type {HTMLElement | null} */
    let next = null;
    for (let index = end - 1; index >= first; index--) {
      /** @type {HTMLElement} */
      const row = this.#shown.get(index) ?? this.#rows.insertBefore(this.#make(index), next);
      row.style.top = `${Math.round(index * rowHeight - this.offset + this.#scrollTop)}px`;
      row.ariaSelected = String(index === this.cursor);
      this.#shown.set(index, (next = row));
    }
    if (cursorMoved) this.element.setAttribute("aria-activedescendant", `${this.#id}-${this.cursor}`);
    drawn?.();
  }

  /** @param {number} index */
  #make(index) {
    const row = this.options.row(index);
    Object.assign(row, { id: `${this.#id}-${index}`, role: "option", ariaPosInSet: index + 1, ariaSetSize: this.count });
    row.style.height = row.style.lineHeight = `${this.options.rowHeight}px`;
    row.onclick = () => {
      this.moveTo(index);
      this.options.clicked?.(index);
    };
    return row;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (isShortcut(event) || this.count === 0) return;
    const page = Math.floor(this.element.clientHeight / this.options.rowHeight) - 1;
    /** @type {Record<string, number>} */
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
    if (event.key === "Enter") this.options.opened?.(this.cursor);
    else if (event.key in steps) this.moveTo(this.cursor + steps[event.key]);
    else return;
    event.preventDefault();
  }
}
