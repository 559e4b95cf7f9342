// The tables of functions and of files.

/** @type {<Row>(report: Findings, placeOf: (row: Row) => Place, short: boolean) => Column<Row>} */
function placeColumn(report, placeOf, short) {
  return {
    title: "Place",
    width: "minmax(0, 2fr)",
    key: (row) => placeOf(row)[0] * 2 ** 32 + placeOf(row)[1],
    cell: (row) => [el("span", "faint", placeName(report, placeOf(row), short))],
  };
}

VIEWS.push((report) => {
  /** @type {Table<FunctionRow>} */
  const table = new Table({
    label: "Functions",
    sorted: 4,
    columns: [
      { title: "Function", width: "minmax(0, 3fr)", key: (it) => it[0], cell: (it) => [el("code", "", it[0])] },
      placeColumn(report, (it) => it[1], false),
      { title: "Verdict", width: "104px", key: (it) => it[2], cell: (it) => [swatch(it[2])] },
      { title: "Bytes", width: "72px", numeric: true, key: (it) => sum(it[3]) },
      { title: "Dead bytes", width: "88px", numeric: true, key: (it) => it[3][DEAD] },
      { title: "Share", width: "minmax(40px, 120px)", numeric: true, key: (it) => it[3][DEAD] / (sum(it[3]) || 1), cell: (it) => [bar(it[3])] },
    ],
    opened: ([, place]) => (location.hash = hrefOf(place)),
  });
  const toggles = VERDICTS.map((_, at) => toggle(swatch(at), true, () => refilter()));
  const header = el("header", "", el("span", "faint", "Show"), ...toggles.map(({ element }) => element));
  return {
    name: "functions",
    tab: "Functions",
    element: el("section", "panel", header, table.element),
    search(words) {
      const isShown = (/** @type {FunctionRow} */ [name, [file], verdict, , generated]) =>
        !generated && toggles[verdict].input.checked && hasAll(words, `${name} ${report.files[file].path}`);
      table.show(report.functions.filter(isShown));
      return table.rows.length;
    },
  };
});

VIEWS.push((report) => {
  const files = report.files.flatMap(({ summary, ...file }, index) => (summary ? { ...file, summary, index } : []));
  /** @typedef {(typeof files)[number]} FileRow */
  /** @type {(kind: keyof Summary) => Column<FileRow>} */
  const column = (kind) => ({
    title: `Dead ${kind}`,
    width: "minmax(150px, 1fr)",
    numeric: true,
    key: ({ summary }) => summary[kind].dead,
    cell: ({ summary }) => {
      const parts = partsOf(summary[kind]);
      return [el("span", "amount", el("span", "", grouped(parts[DEAD]), el("span", "faint", ` / ${grouped(sum(parts))}`)), bar(parts))];
    },
  });
  /** @type {Table<FileRow>} */
  const table = new Table({
    label: "Files",
    sorted: 3,
    columns: [
      {
        title: "File",
        width: "minmax(0, 2fr)",
        key: (it) => it.path,
        cell: ({ path, state }) => [path, state !== "unchanged" && el("span", "badge", state)],
      },
      column("functions"),
      column("blocks"),
      column("lines"),
    ],
    opened: ({ index }) => (location.hash = hrefOf([index, 0])),
  });
  return {
    name: "files",
    tab: "Files",
    element: el("section", "panel", table.element),
    search(words) {
      table.show(files.filter(({ path }) => hasAll(words, path)));
      return table.rows.length;
    },
  };
});
