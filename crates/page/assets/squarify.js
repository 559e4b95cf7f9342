// The squarified layout of Bruls, Huizing and van Wijk.

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

/**
 * Fills a box with one for each weight, in proportion and near to square. Corners are whole pixels.
 * @param {number[]} weights Above 0, the greatest first.
 * @param {Box} box
 * @returns {Box[]}
 */
function squarify(weights, { x, y, width, height }) {
  const scale = (width * height) / sum(weights);
  const boxes = [];
  for (let first = 0, end; first < weights.length; first = end) {
    const [upright, side] = [width >= height, Math.min(width, height)];
    let [area, best] = [0, Infinity];
    for (end = first; end < weights.length; end++) {
      const depth = (area + weights[end] * scale) / side;
      const worst = Math.max((weights[first] * scale) / depth ** 2, depth ** 2 / (weights[end] * scale));
      if (worst > best) break;
      [area, best] = [area + weights[end] * scale, worst];
    }
    const depth = area / side;
    for (let at = first, along = 0; at < end; at++) {
      const length = (weights[at] * scale) / depth;
      boxes.push(upright ? snapped(x, y + along, depth, length) : snapped(x + along, y, length, depth));
      along += length;
    }
    if (upright) [x, width] = [x + depth, width - depth];
    else [y, height] = [y + depth, height - depth];
  }
  return boxes;
}

/** @type {(x: number, y: number, width: number, height: number) => Box} */
function snapped(x, y, width, height) {
  const [left, top] = [Math.round(x), Math.round(y)];
  return { x: left, y: top, width: Math.round(x + width) - left, height: Math.round(y + height) - top };
}
