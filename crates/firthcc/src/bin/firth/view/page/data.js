// Reads the JSON that `mod.rs` writes. Everything is known by its name, which is the same in every stage.

/** @typedef {[file: number, line: number, column: number]} Place */

/**
 * @typedef {object} Line One node.
 * @property {string} name
 * @property {string} text
 * @property {boolean} isPinned
 * @property {string[]} operands
 * @property {Place[]} places Its position, and then that of each call through which it was inlined.
 * @property {string} block
 * @property {string[]} [uses] What `usedBy` has found.
 */

/** @typedef {{name: string, frequency: number, edges: [target: string, chance: number][], lines: Line[]}} Block */
/** @typedef {{name: string, inputs: string[], text: string, block: string}} State A node of the memory graph. */
/** @typedef {[earlier: string, later: string]} Link */

/**
 * @typedef {object} Stage The function after one pass.
 * @property {string} pass
 * @property {string} summary
 * @property {string[]} heading
 * @property {Map<string, Block>} blocks
 * @property {Map<string, Line>} lines
 * @property {State[]} memory
 * @property {Map<string, string>} variables The variables of the source that a value or a slot holds.
 * @property {boolean} isMeasured Whether the frequencies come from a profile.
 * @property {Link[]} became What has taken the place of a name of the stage before.
 * @property {Link[]} copies
 */

/** @typedef {{file: number, path: string, first: number, lines: string[]}} Excerpt */
/** @typedef {{path: string, line: number, pass: string, isMissed: boolean, text: string}} Remark */
/** @typedef {{stages: Stage[], assembly: [string, string | null][], excerpts: Excerpt[], remarks: Remark[]}} Story */

/**
 * @typedef {Pick<Stage, "pass" | "summary" | "isMeasured" | "became" | "copies"> &
 *   Record<"heading" | "blocks" | "lines" | "memory" | "variables", number[]>} StoredStage
 */

/**
 * @param {string} json
 * @returns {Story}
 */
export function readStory(json) {
  /** @type {Omit<Story, "stages"> & {pool: unknown[], stages: StoredStage[]}} */
  const stored = JSON.parse(json);
  const known = new Map();
  return { ...stored, stages: stored.stages.map((stage) => readStage(stage, stored.pool, known)) };
}

/**
 * @param {StoredStage} stored
 * @param {unknown[]} pool
 * @param {Map<unknown, Line>} known The line that each record last gave. Stages share those that stay the same.
 * @returns {Stage}
 */
function readStage(stored, pool, known) {
  /** @type {(runs: number[]) => unknown[]} */
  const records = (runs) => runs.flatMap((start, at) => (at % 2 ? [] : pool.slice(start, start + runs[at + 1])));
  const blocks = /** @type {[string, number, number, Block["edges"]][]} */ (records(stored.blocks));
  const lines = /** @type {[string, string, number, string[], Place[]][]} */ (records(stored.lines));
  const states = /** @type {[string, string[], string, string][]} */ (records(stored.memory));
  /** @type {Stage} */
  const stage = {
    ...stored,
    heading: /** @type {string[]} */ (records(stored.heading)),
    blocks: new Map(),
    lines: new Map(),
    variables: new Map(/** @type {[string, string][]} */ (records(stored.variables))),
    memory: states.map(([name, inputs, text, block]) => ({ name, inputs, text, block })),
  };
  for (const [block, count, frequency, edges] of blocks) {
    const own = lines.slice(stage.lines.size, stage.lines.size + count).map((record) => {
      let line = known.get(record);
      if (line?.block !== block) {
        const [name, text, pinned, operands, places] = record;
        known.set(record, (line = { name, text, isPinned: !!pinned, operands, places, block, uses: undefined }));
      }
      stage.lines.set(line.name, line);
      return line;
    });
    stage.blocks.set(block, { name: block, frequency, edges, lines: own });
  }
  return stage;
}

/** A string, which is skipped, or the name of a value, a slot or a block. */
const NAMES = /"[^"]*"|(?<![\w.@])(%\w+|\$s\d+|b\d+\b)/g;

/**
 * What a line uses: its operands, and for a terminator the targets and the arguments of its edges.
 * @param {Line} line
 * @returns {string[]}
 */
export function usedBy(line) {
  const written = () => Array.from(line.text.matchAll(NAMES), (match) => match[1]).filter(Boolean);
  return (line.uses ??= [...new Set([...line.operands, ...written().filter((name) => name !== line.name)])]);
}

/**
 * The name of a source line.
 * @param {Place} place
 * @returns {string}
 */
export function sourceName([file, line]) {
  return `${file}:${line}`;
}

/**
 * The start of the source line of this name.
 * @param {string} name
 * @returns {Place}
 */
export function placeNamed(name) {
  const [file, line] = name.split(":").map(Number);
  return [file, line, 0];
}

/**
 * @param {number} frequency
 * @param {Stage} stage
 * @returns {string}
 */
export function times(frequency, { isMeasured }) {
  const rounded = Number(frequency.toPrecision(frequency < 100 ? 2 : 3));
  const isExtreme = rounded !== 0 && (rounded < 0.001 || rounded >= 1e6);
  return `×${isMeasured ? "" : "≈"}${isExtreme ? rounded.toExponential(0) : rounded}`;
}
