// One source file, with each line's verdict in its margin and the whole file in a strip beside it.

/** @typedef {{verdict: Verdict, count: number, note: string}} Mark */
/** @typedef {{file: number, lines: string[], open: Uint8Array, marks: Map<number, Mark>}} Listing Lines count from 0. */

/** @type {(file: number) => Promise<Listing>} */
async function readListing(file) {
  /** @type {[string, {notes: string[], lines: [gap: number, verdict: Verdict, note: number, count: number][]}]} */
  const [raw, { notes, lines: rows }] = await Promise.all([readText(`text-${file}`), readJson(`lines-${file}`)]);
  const text = raw.replace(/\r\n?/g, "\n");
  const lines = text.replace(/\n$/, "").split("\n");
  let line = -1;
  const marks = new Map(rows.map(([gap, verdict, note, count]) => [(line += gap), { verdict, count, note: notes[note] }]));
  return { file, lines, open: openComments(text, lines), marks };
}

VIEWS.push((report) => {
  /** @type {Listing} */
  let listing = { file: -1, lines: [], open: new Uint8Array(), marks: new Map() };
  const [title, notice, status] = [el("h2", "path"), el("p", "empty"), el("div", { className: "status", ariaLive: "polite" })];
  const [strip, thumb] = [el("canvas", { width: 1, height: 1 }), el("div", "thumb")];
  const list = new VirtualList({
    label: "Source lines",
    rowHeight: 20,
    row(index) {
      const mark = listing.marks.get(index);
      const margin = mark && (mark.count ? grouped(mark.count) : VERDICTS[mark.verdict]);
      return el(
        "div",
        `line code ${mark ? VERDICTS[mark.verdict] : ""}`,
        el("span", "number", String(index + 1)),
        el("span", { className: "margin", title: mark?.note ?? "" }, margin),
        el("span", "text", ...highlight(listing.lines[index], listing.open[index] === 1)),
      );
    },
    moved: (index) => fill(status, describeLine(report, listing, index)),
    drawn() {
      const height = list.count * list.options.rowHeight;
      thumb.style.top = `${(100 * list.offset) / height}%`;
      thumb.style.height = `${Math.min(100, (100 * list.element.clientHeight) / height)}%`;
    },
  });
  /** @param {1 | -1} step */
  const jump = (step) => {
    const starts = deadStarts(listing);
    const next = step > 0 ? starts.find((it) => it > list.cursor) : starts.findLast((it) => it < list.cursor);
    if (starts.length) list.moveTo(next ?? starts[step > 0 ? 0 : starts.length - 1], true);
  };
  const map = el("div", "strip", strip, thumb);
  map.onclick = (event) => list.moveTo(Math.floor(((event.y - map.getBoundingClientRect().y) / map.clientHeight) * list.count), true);
  const repaint = () => paintStrip(strip, listing);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
  const buttons = [
    el("button", { className: "button", onclick: () => jump(-1) }, "Previous dead ", el("kbd", "", "p")),
    el("button", { className: "button", onclick: () => jump(1) }, "Next dead ", el("kbd", "", "n")),
  ];
  const [totals, body] = [el("span", "legend"), el("div", "listing", list.element, map)];
  const element = el("section", "panel source", el("header", "", title, totals, ...buttons), notice, body, status);
  element.onkeydown = (event) => void (!isShortcut(event) && ["n", "p"].includes(event.key) && jump(event.key === "n" ? 1 : -1));
  return {
    name: "source",
    element,
    async open([number, line]) {
      const [address, file] = [location.hash, report.files[Number(number)]];
      if (!file) return location.replace("#files");
      const isShown = file.state === "unchanged";
      if (isShown && listing.file !== Number(number)) {
        const read = await readListing(Number(number));
        if (location.hash !== address) return;
        listing = read;
        list.reset(listing.lines.length);
      }
      [title.textContent, title.title] = [shortened(file.path), file.path];
      fill(totals, file.summary ? partsOf(file.summary.lines).map((part, at) => swatch(at, `${grouped(part)} ${VERDICTS[at]}`)) : []);
      notice.textContent = isShown ? "" : UNSHOWN[/** @type {"changed" | "missing"} */ (file.state)];
      for (const part of [body, status, ...buttons]) part.hidden = !isShown;
      if (!isShown) return;
      repaint();
      list.moveTo(Number(line) - 1 || 0, true);
    },
  };
});

const UNSHOWN = {
  changed: "This file has changed since the build, so its lines are not shown. Name a folder with the old text with --root.",
  missing: "This file was not found. Name the project's folder with --root.",
};

/**
 * The first line of each run of dead code.
 * @param {Listing} listing
 */
function deadStarts({ marks }) {
  const all = [...marks];
  return all.filter(([, { verdict }], at) => verdict === DEAD && all[at - 1]?.[1].verdict !== DEAD).map(([line]) => line);
}

/** @type {(report: Findings, listing: Listing, index: number) => Child[]} */
function describeLine(report, { marks }, index) {
  const mark = marks.get(index);
  const grounds = mark?.verdict === DEAD ? `it never ran in ${report.exposure}` : mark?.count ? `it ran ${counted(mark.count, "time")}` : mark?.note;
  const words = mark ? `is ${VERDICTS[mark.verdict]}${grounds ? `: ${grounds}` : ""}.` : "holds no code.";
  return [el("span", "faint", `Line ${index + 1} ${words}`)];
}

/**
 * Each row of the strip is split among the verdicts of its lines.
 * @type {(canvas: HTMLCanvasElement, listing: Listing) => void}
 */
function paintStrip(canvas, { lines, marks }) {
  [canvas.width, canvas.height] = [28, Math.max(1, Math.min(lines.length, 400))];
  const rows = Array.from({ length: canvas.height }, () => [0, 0, 0]);
  for (const [line, { verdict }] of marks) {
    const row = rows[Math.floor((line * rows.length) / lines.length)];
    if (row) row[verdict]++;
  }
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  COLOURS.forEach((colour, at) => {
    canvas.style.color = colour;
    pen.fillStyle = getComputedStyle(canvas).color;
    rows.forEach((parts, y) => {
      const scale = canvas.width / (sum(parts) || 1);
      pen.fillRect(sum(parts.slice(0, at)) * scale, y, parts[at] * scale, 1);
    });
  });
}
