// The run, and the small helpers that every part of the page uses.
const byId = (id) => document.getElementById(id);
const everyMatch = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);
const data = JSON.parse(byId("data").textContent);

// Text only ever enters the page as a text node.
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function button(content, attributes, action) {
  const node = element("button", attributes, ...[content].flat());
  node.addEventListener("click", () => action(node));
  return node;
}

const chip = (mark, text) => element("span", { class: `chip ${mark.tone}` }, text);
const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
const groups = [...new Set(data.probes.map((probe) => probe.group))];
const groupOf = data.probes.map((probe) => groups.indexOf(probe.group));
const axisValue = (cell, axis) => data.axes[axis].values[cell.values[axis] - 1] ?? "";

// A merged cell is in data.cells once for each machine that it ran on.
const cellsById = Map.groupBy(data.cells, (cell) => cell.id);

data.cells.forEach((cell, index) => {
  cell.index = index;
  cell.short = cell.id.slice(0, data.idLength);
  cell.checks = cell.checks.map(([probe, mark, detail, ms]) => ({ cell, probe, mark, detail, ms }));
});

// pairs gives NAME=VALUE for each of a cell's axes that the function accepts.
function pairs(cell, accepts) {
  return data.axes
    .flatMap((axis, i) => (cell.values[i] && accepts(axis, axisValue(cell, i)) ? [`${axis.name}=${axisValue(cell, i)}`] : []))
    .join(" ");
}

// label tells a cell from the others.
function label(cell) {
  const axes = pairs(cell, (axis, value) => !axis.observed && !(axis.sparse && value === "unset"));
  return [axes, cell.variant].filter(Boolean).join(" on ");
}

// checksOf returns a cell's checks of one probe, or of all, with the worst first.
function checksOf(id, probe) {
  return (cellsById.get(id) ?? [])
    .flatMap((cell) => cell.checks.filter((check) => !probe || data.probes[check.probe].name === probe))
    .sort((a, b) => a.mark - b.mark);
}

// tally returns each mark among the checks with its count, the worst first.
function tally(checks) {
  const counts = data.marks.map(() => 0);
  for (const check of checks) counts[check.mark]++;
  return data.marks.map((mark, i) => [mark, counts[i]]).filter(([, n]) => n > 0);
}

// A dimension sorts checks into rows or columns by a number, and names each.
const dimensions = new Map([
  ["cell", { title: "cells", key: (check) => check.cell.index, name: (key) => data.cells[key].short }],
  ["group", { title: "probe groups", key: (check) => groupOf[check.probe], name: (key) => groups[key] }],
  ["probe", { title: "probes", key: (check) => check.probe, name: (key) => data.probes[key].name }],
  ...data.axes.map((axis, i) => [
    `by.${axis.key}`,
    { title: axis.name, key: (check) => check.cell.values[i], name: (key) => axis.values[key - 1] ?? "(none)" },
  ]),
]);
