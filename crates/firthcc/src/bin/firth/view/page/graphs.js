// The graphs of a stage: which nodes and edges each has, and what they say.

import { times } from "./data.js";

/** @import { Stage } from "./data.js" */

/** @typedef {{name: string, texts: string[], kind: string, hint: string, heat?: number}} GraphNode */
/** @typedef {{from: string, to: string, kind: string, label?: string, weight?: number}} GraphEdge */

/**
 * @typedef {object} Graph
 * @property {GraphNode[]} nodes Only an edge that closes a cycle leads to an earlier one.
 * @property {GraphEdge[]} edges
 * @property {boolean} isFlow Whether the nodes are blocks.
 */

/** The most characters in a node, and the most lines in the hint of a block. */
const MAX_TEXT = 26;
const MAX_HINT_LINES = 24;
/** The most values that are drawn at once. More would be a thicket. */
const MAX_VALUES = 80;
/** The search for the values to draw does not pass through one with more edges than this. */
const MAX_DEGREE = 12;

/** @type {Record<string, (stage: Stage) => Graph>} */
export const GRAPHS = {
  CFG: controlFlow,
  Data: (stage) => dependences(stage, true),
  Memory: (stage) => dependences(stage, false),
};

/**
 * @param {Stage} stage
 * @returns {Graph}
 */
function controlFlow(stage) {
  const blocks = [...stage.blocks.values()];
  const hottest = blocks.reduce((most, block) => Math.max(most, block.frequency), 4);
  const heat = (/** @type {number} */ frequency) => Math.log1p(frequency) / Math.log1p(hottest);
  const nodes = blocks.map(({ name, frequency, lines }) => {
    const place = lines.findLast((line) => line.places.length)?.places[0];
    const texts = [`${name} ${times(frequency, stage)}`, place ? `line ${place[1]}` : ""];
    const hint = lines.map((line) => line.text).slice(-MAX_HINT_LINES).join("\n");
    return { name, texts, kind: "", hint, heat: heat(frequency) ** 2 };
  });
  const edges = blocks.flatMap((block) => {
    /** @type {Map<string, number>} */
    const chances = new Map();
    block.edges.forEach(([to, chance]) => chances.set(to, chance + (chances.get(to) ?? 0)));
    return Array.from(chances, ([to, chance]) => {
      const label = chances.size === 1 ? "" : `${stage.isMeasured ? "" : "≈"}${Number((chance * 100).toPrecision(2))}%`;
      return { from: block.name, to, kind: "", label, weight: 0.8 + 2 * heat(block.frequency * chance) };
    });
  });
  return { nodes, edges, isFlow: true };
}

/**
 * Edges lead from a value or a state of memory to its users.
 * @param {Stage} stage
 * @param {boolean} hasValues
 * @returns {Graph}
 */
function dependences(stage, hasValues) {
  const edges = stage.memory.flatMap(({ name, inputs }) => inputs.map((from) => ({ from, to: name, kind: "state" })));
  for (const { name, operands } of hasValues ? stage.lines.values() : []) {
    operands.forEach((from) => edges.push({ from, to: name, kind: "" }));
  }
  /** @type {Map<string, GraphNode & {turn: number}>} Sorting by turn puts each after its inputs, but for a phi. */
  const nodes = new Map();
  /** @type {(name: string, text: string, kind: string, turn: number) => void} */
  const add = (name, text, kind, turn) => {
    nodes.set(name, { name, texts: [shortened(text)], kind, hint: text, turn });
  };
  /** @type {Map<string, number>} */
  const starts = new Map();
  for (const block of stage.blocks.values()) {
    starts.set(block.name, nodes.size - 0.5);
    block.lines.forEach(({ name, text, isPinned }) => add(name, text, isPinned ? "" : "floating", nodes.size));
  }
  for (const { name, text, block, inputs } of stage.memory.filter((state) => state.text)) {
    const latest = inputs.reduce((most, input) => Math.max(most, nodes.get(input)?.turn ?? -1), -1);
    add(name, block ? `${text} in ${block}` : text, "floating state", starts.get(block) ?? latest + 0.001);
  }
  edges.forEach(({ from }) => nodes.has(from) || add(from, from, "floating", -1));
  const linked = new Set(edges.flatMap(({ from, to }) => [from, to]));
  const sorted = [...nodes.values()].filter(({ name }) => linked.has(name)).sort((a, b) => a.turn - b.turn);
  return { nodes: sorted, edges, isFlow: false };
}

/**
 * A line without its payload and its edges.
 * @param {string} text
 */
function shortened(text) {
  const plain = text.replace(/ \[.*|,? b\d+\b.*(?<!in b\d+)$/, "");
  return plain.length > MAX_TEXT ? `${plain.slice(0, MAX_TEXT - 1)}…` : plain;
}

/**
 * As much of a graph as can be drawn: the values nearest to `seeds`. Those with edges to the rest are `partial`.
 * @param {Graph} graph
 * @param {string[]} seeds
 * @returns {Graph}
 */
export function surroundings(graph, seeds) {
  if (graph.isFlow || graph.nodes.length <= MAX_VALUES) return graph;
  const neighbours = new Map(graph.nodes.map(({ name }) => [name, /** @type {string[]} */ ([])]));
  for (const { from, to } of graph.edges) {
    neighbours.get(from)?.push(to);
    neighbours.get(to)?.push(from);
  }
  const starts = seeds.filter((name) => neighbours.has(name)).slice(0, MAX_VALUES);
  const kept = new Set(starts.length ? starts : graph.nodes.slice(0, MAX_VALUES).map(({ name }) => name));
  for (const name of kept) {
    const others = neighbours.get(name) ?? [];
    if (others.length <= MAX_DEGREE || starts.includes(name)) {
      others.forEach((other) => kept.size < MAX_VALUES && kept.add(other));
    }
  }
  const isWhole = (/** @type {string} */ name) => neighbours.get(name)?.every((other) => kept.has(other));
  const nodes = graph.nodes.filter(({ name }) => kept.has(name));
  return {
    nodes: nodes.map((node) => (isWhole(node.name) ? node : { ...node, kind: `${node.kind} partial` })),
    edges: graph.edges.filter(({ from, to }) => kept.has(from) && kept.has(to)),
    isFlow: false,
  };
}
