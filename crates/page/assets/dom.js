// Elements and figures. A string is only ever added as a text node.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]> | string} properties A string is a class name.
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function el(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  return fill(element, children);
}

/**
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Child[]} children
 */
function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children) if (child) parent.append(child);
  return parent;
}

const NUMBERS = new Intl.NumberFormat("en-US");

/** @param {number} number */
const grouped = (number) => NUMBERS.format(number);

/** @type {(number: number, noun: string) => string} */
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** @param {number} bytes */
function size(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/**
 * Never rounds a part to nothing or to the whole.
 * @type {(part: number, whole: number) => string}
 */
function percent(part, whole) {
  if (part === 0 || part === whole) return part === 0 ? "0%" : "100%";
  const share = (100 * part) / whole;
  return share < 1 ? "<1%" : share > 99 ? ">99%" : `${Math.round(share)}%`;
}

/**
 * A background of solid bands, each as wide as its part.
 * @type {(parts: number[], colours: string[], direction: string) => string}
 */
function bands(parts, colours, direction) {
  const total = sum(parts);
  let reached = 0;
  const stops = parts.flatMap((part, at) => (part ? `${colours[at]} 0 ${(100 * (reached += part)) / total}%` : []));
  return total ? `linear-gradient(${direction}, ${stops.join()})` : "";
}

/** @param {KeyboardEvent} event */
const isShortcut = (event) => event.ctrlKey || event.metaKey || event.altKey;
