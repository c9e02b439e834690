// The tabs, and the controls above the grid and the tests.
const failureMarks = data.marks.filter((mark) => mark.kind === "failed" || mark.tone === "bad" || mark.tone === "warning").map((mark) => mark.name);
// With no failure in the run, "Failures only" must still match nothing.
const FAILURES = failureMarks.join(",") || "fail";
const showsOnlyFailures = () => state.get("status") === FAILURES;
const isFilter = (name) => name === "find" || name === "status" || name.startsWith("is.");
const tabs = everyMatch("#tabs > *");
const searchField = /** @type {HTMLInputElement} */ (byId("find"));
// drawnView is the viewKey of what is on the screen.
let drawnView;

function choose(name, value) {
  set(name, value);
  writeAddress();
  drawView();
}

// drawView draws all that follows from the state, but for the fields that the
// reader may be typing in.
function drawView() {
  const current = tabs.find((tab) => tab.dataset.tab === state.get("tab")) ?? tabs[0];
  for (const tab of tabs) tab.setAttribute("aria-current", String(tab === current));
  for (const section of everyMatch("main > section")) section.hidden = section.id !== current.dataset.tab;
  byId("controls").hidden = byId("grid").hidden && byId("tests").hidden;
  byId("pivot").hidden = byId("statuses").hidden = byId("grid").hidden;

  const filter = currentFilter();
  const filters = [...state.keys()].filter(isFilter);
  byId("failures").setAttribute("aria-pressed", String(showsOnlyFailures()));
  byId("clear").hidden = !filters.length;
  byId("active").textContent = filters.filter((name) => name.startsWith("is.")).map((name) => `${name.slice("is.".length)}=${state.get(name)}`).join(" ");
  countStatuses(filter);
  drawAnswer(filter);
  if (!byId("grid").hidden) drawGrid(filter);
  if (!byId("tests").hidden) drawTests(filter);
  drawnView = viewKey();
}

function countStatuses(filter) {
  const checks = filter.cells.flatMap((cell) => cell.checks.filter((check) => !filter.words.length || hasWords(check, filter.words)));
  const counts = new Map(tally(checks).map(([mark, n]) => [mark.name, n]));
  for (const node of everyMatch("#statuses > *")) {
    node.lastChild.textContent = counts.get(node.dataset.status) ?? 0;
    node.setAttribute("aria-pressed", String(chosenMarks().has(node.dataset.status)));
  }
}

function statusButton(mark) {
  return button([chip(mark, mark.symbol), ` ${mark.name} `, element("small", {})], { "data-status": mark.name }, () => {
    const marks = chosenMarks();
    if (!marks.delete(mark.name)) marks.add(mark.name);
    choose("status", [...marks].join(","));
  });
}

function menu(title, name, options, value) {
  const field = element("select", { name }, ...options.map(([key, text]) => element("option", { value: key }, text)));
  field.value = value;
  field.addEventListener("input", () => choose(name, field.value));
  return element("label", {}, title, field);
}

function drawFields() {
  const layouts = [...dimensions].map(([name, dimension]) => [name, dimension.title]);
  searchField.value = state.get("find") ?? "";
  byId("pivot").replaceChildren(
    menu("Rows", "rows", layouts, chosenDimension("rows", "cell")),
    menu("Columns", "columns", layouts.slice(1), chosenDimension("columns", "group")));
  byId("filters").replaceChildren(...data.axes.map((axis, i) => {
    const used = new Set(data.cells.map((cell) => axisValue(cell, i)));
    const options = axis.values.filter((value) => used.has(value)).map((value) => [value, value]);
    return menu(axis.name, `is.${axis.key}`, [["", "all"], ...options], state.get(`is.${axis.key}`) ?? "");
  }));
  byId("statuses").replaceChildren(...data.marks.map(statusButton));
}

function clearFilters() {
  for (const name of [...state.keys()].filter(isFilter)) state.delete(name);
  writeAddress();
  drawFields();
  drawView();
  byId("failures").focus(); // The button that was pressed has just been hidden.
}
