// The report's data, as src/html.rs writes it, and the words and marks that every view shares.

/** @typedef {0 | 1 | 2} Verdict An index into VERDICTS, and into each array of parts. */
/** @typedef {{live: number, dead: number, unobserved: number, too_new: number}} Tally */
/** @typedef {{functions: Tally, blocks: Tally, lines: Tally}} Summary */
/** @typedef {[file: number, line: number]} Place */
/** @typedef {{path: string, state: "unchanged" | "changed" | "missing", summary: Summary | null}} SourceFile */
/** @typedef {[name: string, place: Place, verdict: Verdict, bytes: number[], generated: boolean]} FunctionRow */

/**
 * @typedef {object} Group
 * @property {string} id
 * @property {string} title
 * @property {Place} place
 * @property {boolean} errorHandling
 * @property {boolean} exported
 * @property {string | null} kept
 * @property {boolean} overlaps
 * @property {number} edits
 * @property {number} lines
 * @property {number} bytes
 * @property {Sample<[string, Place]>} cuts
 * @property {Sample<number>} functions Indices into the report's functions.
 * @property {Sample<[string, number]>} data
 */

/**
 * @template Item
 * @typedef {{count: number, first: Item[]}} Sample
 */

/**
 * @typedef {object} Findings
 * @property {[name: string, exposure: string][]} binaries
 * @property {string} exposure
 * @property {string} settling Whether new code is still being seen.
 * @property {string} prune The command, without `--group`.
 * @property {string[]} warnings
 * @property {Summary} summary
 * @property {SourceFile[]} files
 * @property {FunctionRow[]} functions
 * @property {Sample<Group>} groups
 */

/**
 * One screen. Its address is `#name/argument/...`.
 * @typedef {object} View
 * @property {string} name
 * @property {string} [tab] The title of its tab, if it has one.
 * @property {HTMLElement} element
 * @property {(words: string[]) => number | void} [search] Filters it, and may count what is left.
 * @property {(args: string[]) => void | Promise<void>} [open]
 */

/** @type {((report: Findings) => View)[]} A script adds a screen by adding its maker here. */
const VIEWS = [];

const VERDICTS = /** @type {const} */ (["live", "dead", "unobserved"]);
const [LIVE, DEAD, UNOBSERVED] = [0, 1, 2];
const COLOURS = VERDICTS.map((verdict) => `var(--${verdict})`);

/** @param {Tally} tally */
const partsOf = (tally) => VERDICTS.map((verdict) => tally[verdict]);

/** @type {(verdict: number, text?: string) => HTMLElement} */
const swatch = (verdict, text = VERDICTS[verdict]) => el("span", `swatch ${VERDICTS[verdict]}`, text);

/** @param {number[]} parts */
function bar(parts) {
  const title = parts.map((part, at) => `${grouped(part)} ${VERDICTS[at]}`).join(", ");
  const element = el("span", { className: "bar", title });
  element.style.backgroundImage = bands(parts, COLOURS, "to right");
  return element;
}

/** @param {Place} place */
const hrefOf = ([file, line]) => `#source/${file}/${line}`;

/** @type {(report: Findings, place: Place, short?: boolean) => string} */
function placeName(report, [file, line], short = false) {
  const { path, state } = report.files[file];
  const note = state === "changed" ? " (before it changed)" : "";
  return `${short ? path.slice(path.lastIndexOf("/") + 1) : path}${line ? `:${line}` : ""}${note}`;
}

/** @type {(words: string[], text: string) => boolean} The words are in lower case. */
const hasAll = (words, text) => words.length === 0 || ((lower) => words.every((word) => lower.includes(word)))(text.toLowerCase());

/** @type {(label: Child, checked: boolean, changed: () => void) => {element: HTMLElement, input: HTMLInputElement}} */
function toggle(label, checked, changed) {
  const input = el("input", { type: "checkbox", checked, onchange: changed });
  return { element: el("label", "toggle", input, label), input };
}
