// Places the vertices of a layered graph from left to right (Brandes and Köpf, 2001).
//
// Each vertex joins the stack of a median neighbour, and the stacks are packed side by side. That is done from each
// of the four corners, and a vertex goes between its two middle places. Long edges come first, so they run straight.

/**
 * @typedef {object} Vertex A node, or a point at which long edges cross a layer.
 * @property {number} width
 * @property {boolean} isPoint
 * @property {Vertex[]} above
 * @property {Vertex[]} below
 * @property {number} order Its index in its layer.
 * @property {number} x Its middle.
 */

/** The space beside a node, and beside a point. */
const MARGINS = { node: 9, point: 5 };

/** @param {Vertex[][]} layers */
export function assignCoordinates(layers) {
  const corners = [false, true].flatMap((isUpward) =>
    [false, true].map((isMirrored) => {
      const rows = layers.map((layer) => (isMirrored ? layer.toReversed() : layer));
      if (isUpward) rows.reverse();
      const places = pack(rows, stack(rows, isUpward ? "below" : "above", isMirrored));
      const width = [...places.values()].reduce((most, x) => Math.max(most, x), 0);
      return { places, width, isMirrored };
    }),
  );
  const narrowest = Math.min(...corners.map((corner) => corner.width));
  for (const vertex of layers.flat()) {
    const candidates = corners.map(({ places, isMirrored }) => {
      const x = places.get(vertex) ?? 0;
      return isMirrored ? narrowest - x : x;
    });
    candidates.sort((a, b) => a - b);
    vertex.x = (candidates[1] + candidates[2]) / 2;
  }
}

/**
 * The first vertex of each one's stack. No two stacks cross.
 * @param {Vertex[][]} rows
 * @param {"above" | "below"} side Where the row before lies.
 * @param {boolean} isMirrored
 * @returns {Map<Vertex, Vertex>}
 */
function stack(rows, side, isMirrored) {
  /** @type {Map<Vertex, Vertex>} */
  const roots = new Map();
  const orderOf = (/** @type {Vertex} */ vertex) => (isMirrored ? -vertex.order : vertex.order);
  for (const row of rows) {
    const onward = row.map((vertex) => (vertex.isPoint ? vertex[side].find((other) => other.isPoint) : undefined));
    // For each vertex, the order at which the next long edge arrives. It must stay on this side of that.
    const limits = row.map(() => Infinity);
    for (let index = row.length - 2; index >= 0; index--) {
      const point = onward[index + 1];
      limits[index] = point ? orderOf(point) : limits[index + 1];
    }
    let taken = -Infinity;
    row.forEach((vertex, index) => {
      const neighbours = vertex[side].toSorted((a, b) => orderOf(a) - orderOf(b));
      const medians = neighbours.slice((neighbours.length - 1) >> 1, (neighbours.length >> 1) + 1);
      const [point, limit] = [onward[index], onward[index] ? Infinity : limits[index]];
      const partner = (point ? [point] : medians).find((other) => orderOf(other) > taken && orderOf(other) < limit);
      roots.set(vertex, (partner && roots.get(partner)) ?? vertex);
      if (partner) taken = orderOf(partner);
    });
  }
  return roots;
}

/**
 * Pushes the stacks to the start of the rows, and then each up to the nearest that follows it.
 * @param {Vertex[][]} rows
 * @param {Map<Vertex, Vertex>} roots
 * @returns {Map<Vertex, number>}
 */
function pack(rows, roots) {
  /** @typedef {{x: number, awaited: number, next: {to: Stack, distance: number}[]}} Stack */
  /** @type {Map<Vertex | undefined, Stack>} */
  const stacks = new Map(Array.from(roots.values(), (root) => [root, { x: 0, awaited: 0, next: [] }]));
  const stackOf = (/** @type {Vertex} */ vertex) => /** @type {Stack} */ (stacks.get(roots.get(vertex)));
  const reach = (/** @type {Vertex} */ vertex) => vertex.width / 2 + (vertex.isPoint ? MARGINS.point : MARGINS.node);
  for (const row of rows) {
    row.slice(1).forEach((vertex, before) => {
      stackOf(row[before]).next.push({ to: stackOf(vertex), distance: reach(row[before]) + reach(vertex) });
      stackOf(vertex).awaited++;
    });
  }
  const sorted = [...stacks.values()].filter((each) => each.awaited === 0);
  for (const { x, next } of sorted) {
    for (const { to, distance } of next) {
      to.x = Math.max(to.x, x + distance);
      if (--to.awaited === 0) sorted.push(to);
    }
  }
  for (const each of sorted.filter(({ next }) => next.length).reverse()) {
    each.x = each.next.reduce((least, { to, distance }) => Math.min(least, to.x - distance), Infinity);
  }
  return new Map(Array.from(roots.keys(), (vertex) => [vertex, stackOf(vertex).x]));
}
