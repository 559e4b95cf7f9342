// The first screen: totals, the treemap and the best groups.

const TOP_GROUPS = 30;

VIEWS.push((report) => {
  const root = bytesTree(report);
  const treemap = new Treemap({
    root,
    colours: COLOURS,
    legend: el("span", "legend", ...VERDICTS.map((_, at) => swatch(at))),
    describe: ({ name, parts }) => [
      el("span", "", el("b", "", name), " ", el("span", "faint", size(sum(parts)))),
      ...parts.map((part, at) => part > 0 && swatch(at, `${size(part)} ${VERDICTS[at]}`)),
    ],
  });
  const { functions, blocks, lines } = report.summary;
  const cards = el(
    "div",
    "cards",
    card("Machine code", root.parts.length ? root.parts : [0, 0, 0], size),
    card("Functions", partsOf(functions), grouped),
    card("Blocks", partsOf(blocks), grouped),
    card("Lines", partsOf(lines), grouped),
  );
  const caveat = el(
    "p",
    "caveat",
    "Dead code ",
    el("b", "", `never ran in ${report.exposure}`),
    ". It may still be needed in other runs. ",
    report.settling,
    lines.too_new > 0 && ` Too new to judge, so unobserved: ${counted(functions.too_new, "function")}, ${counted(lines.too_new, "line")}.`,
  );
  const each = report.binaries.length > 1 && report.binaries.map(([name, exposure]) => `${name}: ${exposure}`);
  const element = el(
    "div",
    "overview",
    caveat,
    each && folded(`${each.length} binaries`, each, ""),
    report.warnings.length > 0 && folded(counted(report.warnings.length, "warning"), report.warnings, "warnings"),
    cards,
    el("div", "split", treemap.element, topGroups(report)),
  );
  /** @type {(words: string[], node: TreeNode) => boolean} */
  const holds = (words, node) => hasAll(words, node.name) || Boolean(node.children?.some((child) => holds(words, child)));
  return { name: "overview", tab: "Overview", element, search: (words) => treemap.dim((node) => !holds(words, node)) };
});

/** @param {Findings} report */
function bytesTree({ files, functions, binaries }) {
  /** @type {TreeNode[][]} */
  const inFile = files.map(() => []);
  for (const [name, place, , parts] of functions) inFile[place[0]].push({ name, parts, href: hrefOf(place) });
  /** @type {[string[], TreeNode][]} */
  const entries = [];
  files.forEach(({ path }, at) => {
    const folders = path.split("/").filter(Boolean);
    if (inFile[at].length) entries.push([folders.slice(0, -1), branchOf(folders.at(-1) ?? path, inFile[at])]);
  });
  return treeOf(binaries.length === 1 ? binaries[0][0] : "All binaries", entries);
}

/** @type {(title: string, parts: number[], format: (amount: number) => string) => HTMLElement} */
function card(title, parts, format) {
  const figure = el("p", "figure", el("b", "", percent(parts[DEAD], sum(parts))), " dead");
  const amounts = el("p", "legend", ...parts.map((part, at) => Object.assign(swatch(at, format(part)), { title: VERDICTS[at] })));
  return el("section", "panel card", el("div", "", el("h2", "", title), figure), bar(parts), amounts);
}

/** @type {(title: string, rows: string[], className: string) => HTMLElement} */
function folded(title, rows, className) {
  const list = el("ul", "", ...rows.map((row) => el("li", "", row)));
  return el("details", { className, open: className === "warnings" }, el("summary", "", title), list);
}

/** @param {Findings} report */
function topGroups(report) {
  const top = report.groups.first.filter((group) => !ASIDE.some(({ holds }) => holds(group))).slice(0, TOP_GROUPS);
  const entry = (/** @type {Group} */ group) =>
    el(
      "a",
      { href: `#groups/${group.id}` },
      el("span", "", el("b", "", group.title), ...badges(group)),
      el("b", "", size(group.bytes)),
      el("span", "faint", placeName(report, group.place, true)),
      el("span", "faint", counted(group.edits, "edit")),
    );
  const header = el("header", "", el("h2", "", "Most bytes per edit"), el("a", { href: "#groups" }, "All groups"));
  const body = top.length ? el("div", "top", ...top.map(entry)) : el("p", "empty", "No group to suggest.");
  return el("section", "panel", header, body);
}
