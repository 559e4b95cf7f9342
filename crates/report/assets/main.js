// The frame around the views: tabs, search and addresses.

/** @type {(query?: string) => void} Applies the search again, or a new one, to every view. */
let refilter = () => {};

/** @param {Findings} report */
function start(report) {
  const views = VIEWS.map((make) => make(report));
  const search = el("input", { type: "search", placeholder: "Search functions, groups and files", ariaLabel: "Search" });
  const tabs = views.flatMap((view) => {
    const count = el("span", "count");
    return view.tab ? { view, count, link: el("a", { href: `#${view.name}` }, view.tab, count) } : [];
  });
  const main = el("main", "", ...views.map(({ element }) => element));
  const names = report.binaries.map(([name]) => name).join(", ");
  const title = el("h1", { title: names }, el("span", "logo"), el("span", "faint", "metabol"), names);
  const nav = el("nav", "tabs", ...tabs.map(({ link }) => link));
  document.body.append(el("header", "frame", title, nav, el("label", "search", search, el("kbd", "", "/"))), main);

  let current = views[0];
  const focus = () => /** @type {HTMLElement | null} */ (current.element.querySelector("[tabindex]"))?.focus();
  const route = async () => {
    const [name, ...args] = location.hash.slice(1).split("/");
    current = views.find((view) => view.name === name) ?? views[0];
    for (const view of views) view.element.hidden = view !== current;
    for (const { view, link } of tabs) link.ariaCurrent = view === current ? "page" : null;
    await current.open?.(args);
    if (document.activeElement !== search && name) focus();
  };
  refilter = (query = search.value) => {
    search.value = query;
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    for (const { view, count } of tabs) {
      const found = view.search?.(words);
      count.textContent = typeof found === "number" ? grouped(found) : "";
    }
  };
  search.oninput = () => {
    refilter();
    if (!current.search) location.hash = "functions";
  };
  search.onkeydown = ({ key }) => {
    if (key !== "Enter" && key !== "ArrowDown") return;
    search.blur();
    if (current === views[0] || !current.search) location.hash = "functions";
    else focus();
    return false;
  };
  document.onkeydown = (event) => {
    const tab = tabs[Number(event.key) - 1];
    if (isShortcut(event) || event.target === search) return;
    if (tab) location.hash = tab.view.name;
    else if (event.key === "/") search.select();
    else return;
    event.preventDefault();
  };
  window.onhashchange = route;
  refilter();
  route();
}

readJson("report").then(start);
