// The view of the user's test cases by cell. data.tests lists them in order, with
// those that differ between cells first, and a cell has a letter for each.
const testTable = new LongTable(byId("tests"));

const CASE_MARKS = {
  p: { symbol: "✓", name: "passed", tone: "good" },
  f: { symbol: "✗", name: "failed", tone: "bad" },
  k: { symbol: "(✗)", name: "known failure", tone: "known" },
  s: { symbol: "○", name: "skipped", tone: "quiet" },
};

function drawTests(filter) {
  const cells = filter.cells.filter((cell) => cell.cases);
  const failuresOnly = showsOnlyFailures();
  const isWanted = (at) => {
    const name = data.tests[at][1].toLowerCase();
    if (!filter.words.every((word) => name.includes(word))) return false;
    return cells.some((cell) => (failuresOnly ? "fk" : "pfks").includes(cell.cases[at]));
  };
  testTable.draw({
    names: ["test"], columns: cells, rows: [...data.tests.keys()].filter(isWanted),
    heading: (cell) => element("th", { scope: "col", class: "result", "data-label": label(cell) }, cell.short),
    drawRow: (at, columns) => [
      element("th", { scope: "row", class: "name", title: data.probes[data.tests[at][0]].name }, data.tests[at][1]),
      ...columns.map((cell) => element("td", {}, ...drawCase(cell, at))),
    ],
  });
}

function drawCase(cell, at) {
  const mark = CASE_MARKS[cell.cases[at]];
  if (!mark) return [];
  const [probe, id] = data.tests[at];
  const words = `${cell.short}: ${mark.name}`;
  const lines = [["test", id], [mark.name, data.messages[cell.messages[at]] ?? ""]];
  const open = (node) => openPanel(cell.checks.filter((check) => check.probe === probe), node, lines);
  return [button(chip(mark, mark.symbol), { tabindex: -1, title: words, "aria-label": words }, open)];
}
