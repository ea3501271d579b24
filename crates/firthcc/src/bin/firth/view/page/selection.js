// Works out what a selection lights up, in every stage and in the source.

import { placeNamed, sourceName, usedBy } from "./data.js";

/** @import { Place, Stage } from "./data.js" */

/** @typedef {"selected" | "operand" | "user" | "within"} Role `within` is for the lines of a selected block. */

/** @typedef {{stage: number | null, name: string}} Choice A name in one stage; or in none, that of a source line. */

/** What is lit. The roles of a stage are only worked out when they are shown. */
export class Lights {
  /** @type {Map<string, Role>[]} */
  #roles = [];

  /**
   * @param {Stage[]} stages
   * @param {Choice | null} choice
   */
  constructor(stages, choice) {
    this.stages = stages;
    this.choice = choice;
    /** For each stage, the names that stand for the choice. */
    this.selected = counterparts(stages, choice);
    /** @type {Map<string, Role>} */
    this.source = new Map();
    /** @type {Place[]} The exact places of a chosen value. */
    this.places = [];
    if (choice?.stage === null) {
      this.source.set(choice.name, "selected");
    } else if (choice) {
      const { lines } = stages[choice.stage];
      this.places = lines.get(choice.name)?.places ?? [];
      this.places.forEach((place) => this.source.set(sourceName(place), "selected"));
      for (const [name, role] of this.roles(choice.stage)) {
        const place = lines.get(name)?.places[0];
        if (place) give(this.source, sourceName(place), role);
      }
    }
  }

  /**
   * @param {number} stage
   * @returns {Map<string, Role>}
   */
  roles(stage) {
    return (this.#roles[stage] ??= rolesAround(this.stages[stage], this.selected[stage]));
  }
}

/**
 * Gives a name a role, unless it has one.
 * @param {Map<string, Role>} roles
 * @param {string} name
 * @param {Role} role
 */
function give(roles, name, role) {
  if (!roles.has(name)) roles.set(name, role);
}

/**
 * The state of memory that an access follows counts as an operand of it, and so do the targets of a lone terminator.
 * @param {Stage} stage
 * @param {Set<string>} selected
 * @returns {Map<string, Role>}
 */
function rolesAround(stage, selected) {
  /** @type {Map<string, Role>} */
  const roles = new Map(Array.from(selected, (name) => [name, "selected"]));
  for (const name of selected) {
    const line = stage.lines.get(name);
    const operands = line ? usedBy(line).filter((operand) => selected.size === 1 || !stage.blocks.has(operand)) : [];
    operands.forEach((operand) => give(roles, operand, "operand"));
    stage.blocks.get(name)?.lines.forEach((inner) => give(roles, inner.name, "within"));
  }
  for (const line of selected.size ? stage.lines.values() : []) {
    if (usedBy(line).some((operand) => selected.has(operand))) give(roles, line.name, "user");
  }
  for (const { name, inputs } of stage.memory) {
    if (selected.has(name)) inputs.forEach((input) => give(roles, input, "operand"));
    else if (inputs.some((input) => selected.has(input))) give(roles, name, "user");
  }
  return roles;
}

/**
 * A value is followed forwards to what it became and to its copies, and backwards to all that it was made from.
 * @param {Stage[]} stages
 * @param {Choice | null} choice
 * @returns {Set<string>[]}
 */
function counterparts(stages, choice) {
  const sets = stages.map(() => /** @type {Set<string>} */ (new Set()));
  if (choice?.stage === null) {
    const [file, line] = placeNamed(choice.name);
    const isChosen = (/** @type {Place} */ place) => place[1] === line && place[0] === file;
    stages.forEach(({ lines }, index) => {
      lines.forEach(({ name, places }) => places.some(isChosen) && sets[index].add(name));
    });
  } else if (choice) {
    sets[choice.stage].add(choice.name);
    for (let index = choice.stage + 1; index < stages.length; index++) {
      sets[index] = across(stages[index], sets[index - 1], 0);
    }
    for (let index = choice.stage; index > 0; index--) {
      sets[index - 1] = across(stages[index], sets[index], 1);
    }
  }
  return sets;
}

/**
 * Takes names across the pass that made `stage`. Parameters are named by their place, so one can take another's name.
 * @param {Stage} stage
 * @param {Set<string>} names
 * @param {0 | 1} side The side of the links on which `names` are.
 * @returns {Set<string>}
 */
function across(stage, names, side) {
  const result = new Set(names);
  stage.became.forEach(([earlier]) => result.delete(earlier));
  for (const link of [...stage.became, ...stage.copies]) {
    if (names.has(link[side])) result.add(link[1 - side]);
  }
  return result;
}
