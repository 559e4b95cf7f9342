// A zoomable treemap. It draws only what is large enough to see, whatever the size of the tree.

/**
 * @typedef {object} TreeNode
 * @property {string} name
 * @property {number[]} parts Its weight, split by colour.
 * @property {TreeNode[]} [children]
 * @property {string} [href] Where a leaf leads.
 * @property {boolean} [isRest] It stands for siblings that are too small to draw.
 */

/** Siblings with fewer square pixels than this share one tile. */
const MIN_TILE_AREA = 120;
const TILE_TITLE_HEIGHT = 20;

/**
 * Makes a tree from nodes and their paths. A folder with one entry shares its level.
 * @param {string} name
 * @param {[string[], TreeNode][]} entries The folders above each node, and the node.
 * @returns {TreeNode}
 */
function treeOf(name, entries) {
  /** @type {Map<string, [string[], TreeNode][]>} */
  const folders = new Map();
  const children = [];
  for (const [[folder, ...rest], node] of entries) {
    if (folder === undefined) children.push(node);
    else (folders.get(folder) ?? folders.set(folder, []).get(folder))?.push([rest, node]);
  }
  for (const [folder, inside] of folders) {
    const node = treeOf(folder, inside);
    const [only, other] = node.children ?? [];
    children.push(other ? node : { ...only, name: shortened(`${folder}/${only.name}`) });
  }
  return branchOf(name, children);
}

/** @param {string} path */
const shortened = (path) => path.replace(/^.*(\/[^/]*){3}$/, () => ["…", ...path.split("/").slice(-3)].join("/"));

/** @type {(name: string, children: TreeNode[]) => TreeNode} */
function branchOf(name, children) {
  const parts = (children[0]?.parts ?? []).map((_, at) => sum(children.map((child) => child.parts[at])));
  return { name, parts, children };
}

class Treemap {
  #area = el("div", { className: "tiles", tabIndex: 0, role: "application" });
  #crumbs = el("nav", { className: "crumbs", ariaLabel: "Zoom" });
  #status = el("div", { className: "status", ariaLive: "polite" });
  /** @type {{node: TreeNode, box: Box, tile: HTMLElement}[]} The tiles of the top level. */
  #top = [];
  #cursor = 0;
  /** @type {WeakMap<Element, TreeNode[]>} The way down from the current level to each tile. */
  #ways = new WeakMap();
  /** @type {(node: TreeNode) => boolean} */
  #isDimmed = () => false;

  /**
   * @param {object} options
   * @param {TreeNode} options.root
   * @param {string[]} options.colours One for each part.
   * @param {(node: TreeNode) => Child[]} options.describe
   * @param {Child} options.legend
   */
  constructor(options) {
    this.options = options;
    this.trail = [options.root];
    this.element = el("section", "treemap", el("header", "", this.#crumbs, options.legend), this.#area, this.#status);
    this.#area.ariaLabel = "Treemap. Arrow keys move, Enter zooms in and Escape zooms out.";
    this.#area.onkeydown = (event) => this.#press(event);
    this.#area.onfocus = () => this.#area.matches(":focus-visible") && this.#select(this.#cursor);
    this.#area.onmouseover = (event) => this.#tell(this.#wayTo(event).at(-1));
    this.#area.onmouseleave = () => this.#tell();
    this.#area.onclick = (event) => this.#enter(this.#wayTo(event));
    new ResizeObserver(() => this.#draw()).observe(this.#area);
  }

  /** @param {(node: TreeNode) => boolean} isDimmed Asked of each tile that has none inside it. */
  dim(isDimmed) {
    this.#isDimmed = isDimmed;
    this.#draw();
  }

  #wayTo(/** @type {Event} */ event) {
    return this.#ways.get(/** @type {Element} */ (event.target).closest(".tile") ?? this.#area) ?? [];
  }

  /** Passes through levels that fill most of the map, as zooming to one would change little. */
  #enter(/** @type {TreeNode[]} */ way) {
    const whole = sum(this.trail[this.trail.length - 1].parts);
    const steps = way.slice(0, way.findIndex(({ parts }) => sum(parts) < 0.7 * whole) + 1 || way.length);
    const node = steps.at(-1);
    if (node?.children) this.#zoom([...this.trail, ...steps]);
    else if (node?.href) location.hash = node.href;
  }

  /** @param {TreeNode[]} trail */
  #zoom(trail) {
    const left = this.trail[trail.length];
    this.trail = trail;
    this.#draw();
    this.#area.focus();
    this.#select(Math.max(0, this.#top.findIndex(({ node }) => (left ? node.name === left.name : !node.isRest))));
  }

  #draw() {
    const box = { x: 0, y: 0, width: this.#area.clientWidth, height: this.#area.clientHeight };
    if (box.width * box.height === 0) return;
    const crumb = (/** @type {TreeNode} */ node, /** @type {number} */ at) =>
      el("button", { onclick: () => this.#zoom(this.trail.slice(0, at + 1)) }, node.name);
    fill(this.#crumbs, this.trail.map(crumb));
    this.#top = this.#tiles(this.trail[this.trail.length - 1], box, []);
    fill(this.#area, this.#top.map(({ tile }) => tile));
    this.#cursor = Math.max(0, Math.min(this.#cursor, this.#top.length - 1));
    this.#tell();
  }

  /** @type {(parent: TreeNode, box: Box, way: TreeNode[]) => {node: TreeNode, box: Box, tile: HTMLElement}[]} */
  #tiles(parent, box, way) {
    const nodes = visibleChildren(parent, box.width * box.height);
    return layOut(nodes, box).map((box, at) => {
      const node = nodes[at];
      const { x, y, width, height } = box;
      const tile = el("div", "tile", width > 52 && height > 18 && el("span", "", node.name));
      tile.style.cssText = `left:${x}px;top:${y}px;width:${width}px;height:${height}px`;
      this.#ways.set(tile, [...way, node]);
      if (node.children && !node.isRest && width > 48 && height > 48) {
        const inside = { x: 2, y: TILE_TITLE_HEIGHT, width: width - 6, height: height - TILE_TITLE_HEIGHT - 4 };
        tile.classList.add("branch");
        for (const inner of this.#tiles(node, inside, [...way, node])) tile.append(inner.tile);
      } else {
        tile.style.backgroundImage = bands(node.parts, this.options.colours, "to bottom");
        tile.classList.toggle("rest", Boolean(node.isRest));
        tile.classList.toggle("dimmed", this.#isDimmed(node));
      }
      return { node, box, tile };
    });
  }

  /** @param {number} index */
  #select(index) {
    this.#top.forEach(({ tile }, at) => tile.classList.toggle("cursor", at === index));
    this.#cursor = index;
    this.#tell(this.#top[index]?.node);
  }

  #tell(node = this.trail[this.trail.length - 1]) {
    fill(this.#status, this.options.describe(node));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (isShortcut(event) || this.#top.length === 0) return;
    /** @type {Record<string, [number, number]>} */
    const headings = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
    if (event.key in headings) this.#select(neighbour(this.#top.map(({ box }) => box), this.#cursor, headings[event.key]));
    else if (event.key === "Enter") this.#enter([this.#top[this.#cursor].node]);
    else if (["Escape", "Backspace"].includes(event.key) && this.trail[1]) this.#zoom(this.trail.slice(0, -1));
    else return;
    event.preventDefault();
  }
}

/**
 * Where the small nodes outweigh every other, they go last, so that the eye starts on a real one.
 * @type {(nodes: TreeNode[], box: Box) => Box[]}
 */
function layOut(nodes, box) {
  const weights = nodes.map(({ parts }) => sum(parts));
  if (!nodes[0]?.isRest || nodes[1]?.isRest || weights[0] < sum(weights) / 20) return squarify(weights, box);
  const others = weights.slice(1);
  const [main, rest] = squarify([sum(others), weights[0]], box);
  return [rest, ...squarify(others, main)];
}

/** @type {(left: TreeNode, right: TreeNode) => number} */
const heaviestFirst = (left, right) => sum(right.parts) - sum(left.parts);

/**
 * The greatest first, with one node for those that are too small.
 * @type {(parent: TreeNode, area: number) => TreeNode[]}
 */
function visibleChildren({ children = [], parts }, area) {
  const nodes = children.filter((node) => sum(node.parts) > 0).sort(heaviestFirst);
  const least = (sum(parts) * MIN_TILE_AREA) / area;
  const large = nodes.findIndex((node) => sum(node.parts) < least);
  if (large < 0 || large >= nodes.length - 1) return nodes;
  const rest = (/** @type {TreeNode[]} */ small) => ({ ...branchOf(`${grouped(small.length)} more`, small), isRest: true });
  if (large > 0) return [...nodes.slice(0, large), rest(nodes.slice(large))].sort(heaviestFirst);
  // Zooming must get somewhere even if none is large enough.
  const step = Math.ceil(nodes.length / Math.max(2, Math.min(16, area / MIN_TILE_AREA)));
  return Array.from({ length: Math.ceil(nodes.length / step) }, (_, at) => rest(nodes.slice(at * step, (at + 1) * step)));
}

/**
 * The nearest box beyond one edge of a box, or else that box.
 * @type {(boxes: Box[], from: number, heading: [number, number]) => number}
 */
function neighbour(boxes, from, [right, down]) {
  /** @type {(box: Box) => number[]} Its ends along the heading, then across it. */
  const spans = ({ x, y, width, height }) => {
    const [along, across] = right ? [[x, x + width], [y, y + height]] : [[y, y + height], [x, x + width]];
    return [...(right + down > 0 ? along : [-along[1], -along[0]]), ...across];
  };
  const [, edge, low, high] = spans(boxes[from]);
  let [best, least] = [from, Infinity];
  boxes.forEach((box, at) => {
    const [start, , itsLow, itsHigh] = spans(box);
    const aside = Math.max(0, itsLow + 1 - high, low + 1 - itsHigh);
    const distance = start - edge + 1e4 * aside + Math.abs(itsLow - low) / 1e4;
    if (at !== from && start >= edge && distance < least) [best, least] = [at, distance];
  });
  return best;
}
