// The groups, each with its cuts and the command that makes them.

/** @type {{name: string, holds: (group: Group) => boolean}[]} What the ranking leaves out at first. */
const ASIDE = [
  { name: "error handling", holds: (group) => group.errorHandling },
  { name: "kept", holds: (group) => group.kept !== null },
  { name: "overlapping", holds: (group) => group.overlaps },
];

/** @param {Group} group */
function badges(group) {
  const names = ASIDE.filter(({ holds }) => holds(group)).map(({ name }) => el("span", "badge", name));
  return [group.exported && el("span", "badge exported", "exported"), ...names];
}

VIEWS.push((report) => {
  const { first: groups, count } = report.groups;
  const detail = el("aside", "panel detail");
  /** @type {Table<Group>} */
  const table = new Table({
    label: "Groups",
    sorted: 5,
    columns: [
      { title: "Group", width: "minmax(0, 3fr)", key: (it) => it.title, cell: (it) => [it.title, ...badges(it)] },
      placeColumn(report, (it) => it.place, true),
      { title: "Edits", width: "52px", numeric: true, key: (it) => it.edits },
      { title: "Lines", width: "56px", numeric: true, key: (it) => it.lines },
      { title: "Bytes", width: "72px", numeric: true, key: (it) => it.bytes },
      { title: "Per edit", width: "72px", numeric: true, key: (it) => Math.round(it.bytes / Math.max(1, it.edits)) },
    ],
    moved: (group) => fill(detail, group ? groupDetail(report, group) : []),
    opened: (group) => {
      history.replaceState(null, "", `#groups/${group.id}`);
      location.hash = hrefOf(group.place);
    },
  });
  /** @type {string[]} */
  let words = [];
  const toggles = ASIDE.map(({ name, holds }) => toggle(`${name} (${grouped(groups.filter(holds).length)})`, false, () => refilter()));
  const filter = () => {
    const matches = (/** @type {Group} */ group) =>
      hasAll(words, `${group.id} ${group.title} ${report.files[group.place[0]].path}`) ||
      group.functions.first.some((at) => hasAll(words, report.functions[at][0]));
    const isShown = (/** @type {Group} */ group) => ASIDE.every(({ holds }, at) => toggles[at].input.checked || !holds(group));
    table.show(groups.filter((group) => isShown(group) && matches(group)), "No group matches.");
    return table.rows.length;
  };
  const cut = count > groups.length && el("span", "faint", `The first ${grouped(groups.length)} of ${grouped(count)}`);
  const header = el("header", "", el("span", "faint", "Also show"), ...toggles.map(({ element }) => element), cut);
  return {
    name: "groups",
    tab: "Groups",
    element: el("div", "split", el("section", "panel", header, table.element), detail),
    search(wanted) {
      words = wanted;
      return filter();
    },
    open([id]) {
      const group = groups.find((it) => it.id === id);
      if (!group) return;
      if (!table.rows.includes(group)) {
        ASIDE.forEach(({ holds }, at) => (toggles[at].input.checked ||= holds(group)));
        refilter("");
      }
      table.list.moveTo(table.rows.indexOf(group), true);
    },
  };
});

/** @type {(report: Findings, group: Group) => Child[]} */
function groupDetail(report, group) {
  const command = el("code", "", `${report.prune} --group ${group.id}`);
  const copy = el("button", "button", "Copy");
  copy.onclick = async () => {
    getSelection()?.selectAllChildren(command);
    await navigator.clipboard.writeText(command.textContent ?? "");
    copy.textContent = "Copied";
  };
  const link = (/** @type {Place} */ place, /** @type {string} */ text) => el("a", { href: hrefOf(place) }, text);
  const note = (/** @type {string} */ text) => el("p", "note", text);
  return [
    el("h2", "", group.title, ...badges(group)),
    el("p", "faint", `${size(group.bytes)} and ${counted(group.lines, "line")} go with ${counted(group.edits, "edit")}.`),
    group.kept !== null && note(`Kept: ${group.kept}`),
    group.exported && note("It is exported, so code outside these binaries may use it."),
    group.overlaps && note("A group above it makes one of the same cuts, so their savings do not add up."),
    el("div", "command", command, copy),
    ...sampleList("Cuts", group.cuts, ([text, place]) => [el("span", "", text), link(place, placeName(report, place, true))]),
    ...sampleList("Functions", group.functions, (at) => {
      const [name, place, , bytes] = report.functions[at];
      return [link(place, name), el("span", "faint", size(sum(bytes)))];
    }),
    ...sampleList("Data", group.data, ([name, bytes]) => [el("span", "", name), el("span", "faint", size(bytes))]),
  ];
}

/** @type {<Item>(title: string, sample: Sample<Item>, row: (item: Item) => Child[]) => Child[]} */
function sampleList(title, { count, first }, row) {
  const rest = count > first.length && el("li", "faint", `and ${grouped(count - first.length)} more`);
  const list = el("ul", "", ...first.map((item) => el("li", "", ...row(item))), rest);
  return count ? [el("h3", "", `${title} `, el("span", "faint", grouped(count))), list] : [];
}
