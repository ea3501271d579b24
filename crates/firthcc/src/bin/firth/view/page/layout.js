// Draws a directed graph in layers (Sugiyama, Tagawa and Toda, 1981).
//
// The nodes come in an order in which only the edges that close a cycle lead backwards; those are drawn upwards. An
// edge passes each layer between its ends at a point. Edges with the same target share their points, so hundreds of
// jumps to one exit make one line, and the size of the drawing stays near that of the graph.

import { assignCoordinates } from "./coordinates.js";

/** @import { Vertex } from "./coordinates.js" */

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{from: number, to: number}} Arc An edge, by the indices of its nodes. */

/**
 * @typedef {object} Route The way of an edge.
 * @property {string} path An SVG path from its upper end.
 * @property {Point} label A place for text.
 * @property {Point[]} corners Its upper left and its lower right.
 */

/**
 * @typedef {object} Drawing
 * @property {Point[]} centres The middle of each node.
 * @property {Route[]} routes
 * @property {{left: number, width: number, height: number}} bounds
 */

/** The least and the most space between two layers. They get more where edges run far to the side. */
const LAYER_GAP = { least: 30, most: 100 };
const ORDERING_SWEEPS = 8;
/** How far an edge from a node to itself sticks out. */
const LOOP_WIDTH = 22;

/**
 * @param {number[]} widths
 * @param {number} height That of every node.
 * @param {Arc[]} arcs
 * @param {{sinks: boolean}} options Whether a node lies as near to its successors as it can, or as high as it can.
 * @returns {Drawing}
 */
export function layOut(widths, height, arcs, { sinks }) {
  const ranks = rank(widths.length, arcs, sinks);
  const nodes = widths.map((width) => newVertex(width, false));
  arcs.filter(({ from, to }) => from === to).forEach(({ to }) => (nodes[to].width = widths[to] + 2 * LOOP_WIDTH));
  const chains = thread(nodes, ranks, arcs);
  const layers = untangle(nodes, ranks);
  assignCoordinates(layers);

  const tops = [0];
  for (const layer of layers) {
    const runs = layer.flatMap((upper) => upper.below.map((lower) => Math.abs(upper.x - lower.x)));
    const gap = runs.reduce((most, run) => Math.max(most, 24 + run / 20), LAYER_GAP.least);
    tops.push(tops[tops.length - 1] + height + Math.min(gap, LAYER_GAP.most));
  }
  const centres = nodes.map(({ x }, index) => ({ x, y: tops[ranks[index]] + height / 2 }));
  const routes = arcs.map(({ from, to }, index) => {
    if (from === to) return loopRoute(centres[to], widths[to], height);
    const [upper, lower] = [Math.min(from, to), Math.max(from, to)];
    const xs = chains[index].map((vertex) => vertex.x);
    // An edge meets a node on the side that it comes from. One that leads back keeps clear of its opposite.
    const port = (/** @type {number} */ node, /** @type {number} */ toward) =>
      nodes[node].x + (widths[node] / 2) * (0.6 * Math.tanh((toward - nodes[node].x) / 120) + (from > to ? 0.3 : 0));
    [xs[0], xs[xs.length - 1]] = [port(upper, xs[1]), port(lower, xs[xs.length - 2])];
    return route(xs, tops.slice(ranks[upper], ranks[lower] + 1), height, from > to);
  });
  const left = layers.reduce((least, [first]) => Math.min(least, first.x - first.width / 2), Infinity);
  const right = layers.flat().reduce((most, { x, width }) => Math.max(most, x + width / 2), -Infinity);
  const bounds = nodes.length ? { left, width: right - left } : { left: 0, width: 0 };
  return { centres, routes, bounds: { ...bounds, height: (tops.at(-2) ?? 0) + height } };
}

/**
 * @param {number} width
 * @param {boolean} isPoint
 * @returns {Vertex}
 */
function newVertex(width, isPoint) {
  return { width, isPoint, above: [], below: [], order: -1, x: 0 };
}

/**
 * The layer of each node, by the longest path to it. No layer is empty.
 * @param {number} count
 * @param {Arc[]} arcs
 * @param {boolean} sinks
 * @returns {number[]}
 */
function rank(count, arcs, sinks) {
  const lower = Array.from({ length: count }, () => /** @type {number[]} */ ([]));
  arcs.forEach(({ from, to }) => from !== to && lower[Math.min(from, to)].push(Math.max(from, to)));
  const ranks = lower.map(() => 0);
  lower.forEach((others, node) => others.forEach((other) => (ranks[other] = Math.max(ranks[other], ranks[node] + 1))));
  for (let node = count - 1; sinks && node >= 0; node--) {
    if (lower[node].length) ranks[node] = lower[node].reduce((least, other) => Math.min(least, ranks[other]), count) - 1;
  }
  return ranks;
}

/**
 * Links the vertices, and returns those of each edge from top to bottom.
 * @param {Vertex[]} nodes
 * @param {number[]} ranks
 * @param {Arc[]} arcs
 * @returns {Vertex[][]}
 */
function thread(nodes, ranks, arcs) {
  /** For each node, the line of points that leads to it from above and that from below, each starting at the node. */
  const trunks = nodes.map((node) => [[node], [node]]);
  /** @type {(near: Vertex, far: Vertex, isBack: boolean) => void} */
  const link = (near, far, isBack) => {
    const [upper, lower] = isBack ? [near, far] : [far, near];
    upper.below.push(lower);
    lower.above.push(upper);
  };
  return arcs.map(({ from, to }) => {
    const [isBack, span] = [from > to, Math.abs(ranks[from] - ranks[to])];
    const trunk = trunks[to][Number(isBack)];
    while (trunk.length < span) {
      trunk.push(newVertex(0, true));
      link(trunk[trunk.length - 2], trunk[trunk.length - 1], isBack);
    }
    if (span) link(trunk[span - 1], nodes[from], isBack);
    const chain = [...trunk.slice(0, span), nodes[from]];
    return isBack ? chain : chain.reverse();
  });
}

/**
 * Orders each layer for few crossings: first as a depth-first walk meets the vertices, then by their neighbours' means.
 * @param {Vertex[]} nodes
 * @param {number[]} ranks
 * @returns {Vertex[][]}
 */
function untangle(nodes, ranks) {
  /** @type {Vertex[][]} */
  const layers = [];
  const pending = nodes.map((vertex, index) => ({ vertex, layer: ranks[index] })).reverse();
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { vertex, layer } = next;
    if (vertex.order >= 0) continue;
    vertex.order = (layers[layer] ??= []).push(vertex) - 1;
    vertex.below.toReversed().forEach((lower) => pending.push({ vertex: lower, layer: layer + 1 }));
  }
  let best = { crossings: countCrossings(layers), layers: layers.map((layer) => [...layer]) };
  for (let sweep = 0; sweep < ORDERING_SWEEPS && best.crossings > 0; sweep++) {
    (sweep % 2 ? layers.toReversed() : layers).forEach((layer) => sortLayer(layer, sweep % 2 ? "below" : "above"));
    const crossings = countCrossings(layers);
    if (crossings < best.crossings) best = { crossings, layers: layers.map((layer) => [...layer]) };
  }
  best.layers.forEach((layer) => layer.forEach((vertex, order) => (vertex.order = order)));
  return best.layers;
}

/**
 * A vertex with no neighbour on that side keeps its place.
 * @param {Vertex[]} layer
 * @param {"above" | "below"} side
 */
function sortLayer(layer, side) {
  const movable = layer.filter((vertex) => vertex[side].length);
  const places = movable.map((vertex) => vertex.order);
  movable
    .map((vertex) => ({ vertex, mean: vertex[side].reduce((sum, { order }) => sum + order, 0) / vertex[side].length }))
    .sort((a, b) => a.mean - b.mean)
    .forEach(({ vertex }, index) => (layer[(vertex.order = places[index])] = vertex));
}

/**
 * Counts inversions with a Fenwick tree (Barth, Jünger and Mutzel, 2002).
 * @param {Vertex[][]} layers
 * @returns {number}
 */
function countCrossings(layers) {
  let crossings = 0;
  layers.slice(1).forEach((lower, upper) => {
    const tree = new Uint32Array(lower.length + 1);
    for (const { below } of layers[upper]) {
      const places = below.map(({ order }) => lower.length - order);
      for (const place of places) for (let at = place - 1; at > 0; at &= at - 1) crossings += tree[at];
      for (const place of places) for (let at = place; at < tree.length; at += at & -at) tree[at]++;
    }
  });
  return crossings;
}

/**
 * A path that curves between layers and runs straight through them. Its label lies near the edge's source.
 * @param {number[]} xs Where it meets each layer.
 * @param {number[]} tops
 * @param {number} height
 * @param {boolean} isBack
 * @returns {Route}
 */
function route(xs, tops, height, isBack) {
  const last = xs.length - 1;
  const at = (/** @type {number} */ x, /** @type {number} */ y) => `${x.toFixed(1)} ${y.toFixed(1)}`;
  let path = `M${at(xs[0], tops[0] + height)}`;
  for (let index = 1; index <= last; index++) {
    if (xs[index] === xs[index - 1]) continue;
    const [from, to] = [tops[index - 1] + height, tops[index]];
    const middle = (from + to) / 2;
    path += `V${from.toFixed(1)}C${at(xs[index - 1], middle)} ${at(xs[index], middle)} ${at(xs[index], to)}`;
  }
  if (xs[last] === xs[last - 1]) path += `V${tops[last].toFixed(1)}`;
  const gap = isBack ? last - 1 : 0;
  const label = { x: (xs[gap] + xs[gap + 1]) / 2, y: (tops[gap] + height + tops[gap + 1]) / 2 };
  return { path, label, corners: [{ x: Math.min(...xs), y: tops[0] }, { x: Math.max(...xs), y: tops[last] }] };
}

/**
 * @param {Point} centre
 * @param {number} width
 * @param {number} height
 * @returns {Route}
 */
function loopRoute({ x, y }, width, height) {
  const [side, out] = [x + width / 2, x + width / 2 + LOOP_WIDTH * 1.3];
  const path = `M${side} ${y - height / 4}C${out} ${y - height / 2} ${out} ${y + height / 2} ${side} ${y + height / 4}`;
  return { path, label: { x: side + LOOP_WIDTH * 0.7, y: y - height / 2 - 3 }, corners: [{ x, y }] };
}
