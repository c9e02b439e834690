// The grid: checks sorted into the rows and columns that the reader has chosen.
const grid = new LongTable(byId("grid"));
const checksIn = new WeakMap();

// pivot returns the rows that hold a wanted check. Their entries stay whole,
// since a filter must not make a mixed entry look like a pass.
function pivot(filter, down, across) {
  const marks = chosenMarks();
  const rows = new Map();
  for (const check of filter.cells.flatMap((cell) => cell.checks)) {
    const [key, column] = [down.key(check), across.key(check)];
    if (!rows.has(key)) rows.set(key, { key, entries: new Map(), wanted: false });
    const row = rows.get(key);
    if (!row.entries.has(column)) row.entries.set(column, []);
    row.entries.get(column).push(check);
    check.wanted = (!marks.size || marks.has(data.marks[check.mark].name)) && (!filter.words.length || hasWords(check, filter.words));
    row.wanted ||= check.wanted;
  }
  const kept = [...rows.values()].filter((row) => row.wanted).sort((a, b) => a.key - b.key);
  const columns = new Set(kept.flatMap((row) => [...row.entries.keys()]));
  return { rows: kept, columns: [...columns].sort((a, b) => a - b) };
}

// nameColumns returns the title of each column that names a row, and its text.
function nameColumns(down) {
  if (down !== dimensions.get("cell")) return [[down.title, down.name]];
  const columns = [["cell", down.name]];
  data.axes.forEach((axis, i) => {
    if (!axis.observed && !axis.sparse) columns.push([axis.name, (key) => axisValue(data.cells[key], i)]);
  });
  if (data.axes.some((axis) => axis.sparse)) {
    columns.push(["with", (key) => pairs(data.cells[key], (axis, value) => axis.sparse && value !== "unset")]);
  }
  if (data.cells.some((cell) => cell.variant)) columns.push(["ran on", (key) => data.cells[key].variant ?? ""]);
  return columns;
}

function drawGrid(filter) {
  const [down, across] = [chosenDimension("rows", "cell"), chosenDimension("columns", "group")].map((name) => dimensions.get(name));
  const names = nameColumns(down);
  const byProbe = [down, across].includes(dimensions.get("probe"));
  const drawRow = (row, columns) => {
    const headings = names.map(([, text]) => element("th", { scope: "row", class: "name" }, text(row.key)));
    // A narrow table shows this in the first column, in place of the others.
    // It includes the cell's answer, since a failure may be scrolled out of sight.
    if (down === dimensions.get("cell")) {
      const { word, tone } = answerFor(data.cells[row.key]);
      Object.assign(headings[0].dataset, { label: label(data.cells[row.key]), answer: word });
      headings[0].classList.add(tone);
    }
    return [...headings, ...columns.map((key) => element("td", {}, ...drawEntry(row.entries.get(key), across.name(key), byProbe)))];
  };
  grid.draw({
    ...pivot(filter, down, across), names: names.map(([title]) => title), drawRow,
    heading: (key) => element("th", { scope: "col", class: "result" }, across.name(key)),
  });
}

function drawEntry(checks, column, byProbe) {
  if (!checks) return [];
  const shares = tally(checks);
  // As in the terminal, a lone mark stands only for a group that ran whole.
  const narrowed = !byProbe && checks.some((check) => check.cell.narrowed.includes(data.probes[check.probe].group));
  const words = `${column}: ${shares.map(([mark, n]) => `${n} ${mark.name}`).join(", ")}${narrowed ? ", others not selected" : ""}`;
  const chips = shares.map(([mark, n]) => chip(mark, shares.length > 1 || narrowed ? `${mark.symbol}\u2009${n}` : mark.symbol));
  const attributes = { tabindex: -1, title: words, "aria-label": words, class: checks.some((check) => check.wanted) ? "" : "other" };
  const entry = button(chips, attributes, (node) => openPanel(checks.toSorted((a, b) => b.wanted - a.wanted || a.mark - b.mark), node));
  checksIn.set(entry, checks);
  return [entry];
}

// entryOf returns the grid's entry for a check, if that has been drawn.
const entryOf = (check) => [...grid.table.querySelectorAll("td button")].find((entry) => checksIn.get(entry).includes(check));
