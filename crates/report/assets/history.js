// The History tab, from the data that src/timeline.rs writes. Days count from 1970-01-01.

/** @typedef {{name: string, place: Place, lines: number | null, day: number, days: number}} Change */
/** @typedef {{runs: number, hosts: number, days: number, first_day: number, last_day: number}} Usage */
/** @typedef {{name: string, registered: number, usage: Usage | null}} Release */

/**
 * @typedef {object} Timeline
 * @property {string | null} shown The release of the report, if a collector served it.
 * @property {number} quietDays
 * @property {[day: number, fresh: number, woken: number][]} curve
 * @property {Release[]} releases The oldest first.
 * @property {Change[]} quiet
 * @property {Change[]} returned
 */

/** The most releases that get a name on the curve. */
const FLAGS = 16;

/** @param {number} day */
const dateOf = (day) => new Date(day * 86_400_000).toISOString().slice(0, 10);

VIEWS.push((report) => {
  const element = el("div", "history");
  const open = async () => {
    if (element.hasChildNodes()) return;
    /** @type {Timeline} */
    const timeline = await readJson("history");
    const silence = `${timeline.quietDays} or more days`;
    const lists = [
      changeList(report, "Gone quiet", `ran, then was idle for ${silence}`, "Last seen", timeline.quiet),
      changeList(report, "Came back to life", `ran again after ${silence}`, "Came back", timeline.returned),
    ];
    fill(element, [curvePanel(timeline), releasePanel(timeline), ...lists.map(({ panel }) => panel)]);
    for (const { show } of lists) show();
  };
  return { name: "history", tab: "History", element, open };
});

/** @param {Timeline} timeline */
function curvePanel({ curve, releases }) {
  const legend = el("span", "legend", el("span", "swatch fresh", "ran at once"), el("span", "swatch woken", "had been idle"));
  const header = el("header", "", el("h2", "", "Blocks seen so far, by day"), legend);
  if (!curve.length) return el("section", "panel", header, el("p", "empty", "No evidence yet."));
  const [first, last] = [curve[0][0], curve[curve.length - 1][0]];
  const total = sum(curve.map(([, fresh, woken]) => fresh + woken));
  const across = (/** @type {number} */ day) => `${(100 * (day - first)) / (last + 1 - first)}%`;
  const seen = [0, 0];
  const columns = curve.map(([day, fresh, woken], at) => {
    seen[0] += fresh;
    seen[1] += woken;
    const title = `${dateOf(day)}: ${grouped(fresh + woken)} newly seen, ${grouped(sum(seen))} in all`;
    const column = el("div", { className: "column", title });
    column.style.left = across(day);
    column.style.right = `calc(100% - ${across(curve[at + 1]?.[0] ?? last + 1)})`;
    column.style.height = `${(100 * sum(seen)) / (total || 1)}%`;
    column.style.backgroundImage = bands(seen, ["var(--fresh)", "var(--woken)"], "to top");
    return column;
  });
  const flags = releases.slice(-FLAGS).map(({ name, usage }) => {
    if (!usage) return null;
    const flag = el("span", "flag", name);
    flag.style.left = across(usage.first_day);
    return flag;
  });
  const ends = (/** @type {string} */ kind, /** @type {string[]} */ texts) => el("div", `axis ${kind}`, ...texts.map((it) => el("span", "", it)));
  const chart = el("div", "chart", ends("y", [grouped(total), "0"]), el("div", "plot", ...columns, ...flags), ends("x", [first, last].map(dateOf)));
  return el("section", "panel", header, chart);
}

/** @param {Timeline} timeline */
function releasePanel({ releases, shown }) {
  const entry = (/** @type {Release} */ { name, registered, usage }) => {
    const query = new URLSearchParams(location.search);
    query.set("show", name);
    return el(
      "a",
      shown === null ? "" : { href: `?${query}` },
      el("span", "", el("b", "", name), name === shown && el("span", "badge", "shown")),
      el("span", "", usage ? `${counted(usage.runs, "run")} on ${counted(usage.hosts, "host")}` : "no runs"),
      el("span", "faint", usage ? `${dateOf(usage.first_day)} to ${dateOf(usage.last_day)}, ${counted(usage.days, "day")}` : `registered ${dateOf(registered)}`),
    );
  };
  return el("section", "panel", el("header", "", el("h2", "", "Releases")), el("div", "top", ...releases.toReversed().map(entry)));
}

/** @type {(report: Findings, title: string, meaning: string, when: string, rows: Change[]) => {panel: HTMLElement, show: () => void}} */
function changeList(report, title, meaning, when, rows) {
  /** @type {Table<Change>} */
  const table = new Table({
    label: title,
    sorted: 2,
    columns: [
      {
        title: "Function",
        width: "minmax(0, 3fr)",
        key: (it) => it.name,
        cell: (it) => [el("code", "", it.name), it.lines !== null && el("span", "badge", counted(it.lines, "line"))],
      },
      placeColumn(report, (it) => it.place, true),
      { title: when, width: "92px", numeric: true, key: (it) => it.day, cell: (it) => [dateOf(it.day)] },
      { title: "Days idle", width: "72px", numeric: true, key: (it) => it.days },
    ],
    opened: ({ place }) => (location.hash = hrefOf(place)),
  });
  const header = el("header", "", el("h2", "", title, el("span", "count", grouped(rows.length))), el("span", "faint", meaning));
  return { panel: el("section", "panel", header, table.element), show: () => table.show(rows, "None.") };
}
