// A table of any length that sorts by any column.

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {string} width As a grid track.
 * @property {boolean} [numeric] It is aligned right, and sorts the greatest first.
 * @property {(row: Row) => number | string} key
 * @property {(row: Row) => Child[]} [cell] By default the key.
 */

/** @template Row */
class Table {
  /** @type {Row[]} */
  rows = [];
  #sorted;
  #descending = true;
  #empty = el("p", "empty");

  /**
   * @param {object} options
   * @param {string} options.label
   * @param {Column<Row>[]} options.columns
   * @param {number} options.sorted The column to sort by at first.
   * @param {(row: Row) => void} options.opened By Enter, or by a click unless there is `moved`.
   * @param {(row: Row | undefined) => void} [options.moved]
   */
  constructor({ label, columns, sorted, opened, moved }) {
    this.columns = columns;
    this.#sorted = sorted;
    const open = (/** @type {number} */ index) => opened(this.rows[index]);
    this.list = new VirtualList({
      label,
      rowHeight: 32,
      row: (index) => el("div", "row", ...columns.map((column) => this.#cell(column, this.rows[index]))),
      moved: (index) => moved?.(this.rows[index]),
      opened: open,
      clicked: moved ? undefined : open,
    });
    this.heads = columns.map(({ title, numeric }, at) =>
      el("button", { className: numeric ? "numeric" : "", onclick: () => this.#sortBy(at) }, title),
    );
    this.element = el("div", "table", el("div", "row head", ...this.heads), this.#empty, this.list.element);
    this.element.style.setProperty("--columns", columns.map((column) => column.width).join(" "));
  }

  /** @type {(rows: Row[], ifEmpty?: string) => void} */
  show(rows, ifEmpty = "Nothing matches.") {
    const [{ key }, sign] = [this.columns[this.#sorted], this.#descending ? -1 : 1];
    const keyed = rows.map((row) => ({ row, key: key(row) }));
    keyed.sort((left, right) => (left.key < right.key ? -sign : left.key > right.key ? sign : 0));
    this.rows = keyed.map(({ row }) => row);
    this.heads.forEach((head, at) => {
      const order = at !== this.#sorted ? "" : this.#descending ? "descending" : "ascending";
      head.dataset.order = order;
      head.ariaLabel = order ? `${head.textContent}, sorted ${order}` : `Sort by ${head.textContent}`;
    });
    this.#empty.textContent = rows.length ? "" : ifEmpty;
    this.list.reset(rows.length);
  }

  /** @param {number} at */
  #sortBy(at) {
    this.#descending = at === this.#sorted ? !this.#descending : Boolean(this.columns[at].numeric);
    this.#sorted = at;
    this.show(this.rows);
  }

  /** @type {(column: Column<Row>, row: Row) => HTMLElement} */
  #cell({ key, cell, numeric }, row) {
    const plain = (/** @type {number | string} */ value) => (typeof value === "number" ? grouped(value) : value);
    const element = el("div", numeric ? "numeric" : "", ...(cell?.(row) ?? [plain(key(row))]));
    if (!numeric) element.title = element.innerText;
    return element;
  }
}
