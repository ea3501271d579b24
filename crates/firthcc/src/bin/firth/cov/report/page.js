// Sorts the tables of a coverage page, and leads from one miss to the next.

/** Numbers within names and figures count by their value. */
const order = new Intl.Collator("en", { numeric: true });

/**
 * Sorts a table by a heading's column, or reverses it if it is sorted so already.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 */
function sort(table, heading) {
  const headings = [...table.rows[0].cells];
  const start = headings.slice(0, heading.cellIndex).reduce((sum, cell) => sum + cell.colSpan, 0);
  // A wide heading stands over a bar, a percentage and a fraction.
  const column = heading.colSpan > 1 ? start + 1 : start;
  const text = (/** @type {HTMLTableRowElement} */ row) => row.cells[column].textContent ?? "";
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  headings.forEach((other) => (other.ariaSort = null));
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort((a, b) => sign * order.compare(text(a), text(b))));
}

for (const table of document.querySelectorAll("table")) {
  for (const heading of table.tHead?.rows[0].cells ?? []) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => sort(table, heading));
  }
}

/** Goes to the start of the next run of lines that are not fully covered, and after the last to the first. */
function nextMiss() {
  const starts = [...document.querySelectorAll(".source tr.partial, .source tr:not(.missed) + tr.missed")];
  const here = Number(location.hash.slice("#L".length));
  const next = starts.find((row) => Number(row.id.slice("L".length)) > here) ?? starts[0];
  if (next) location.hash = next.id;
}

document.getElementById("next")?.addEventListener("click", nextMiss);
document.addEventListener("keydown", (event) => {
  if (event.key === "n" && !event.ctrlKey && !event.metaKey && !event.altKey) nextMiss();
});
