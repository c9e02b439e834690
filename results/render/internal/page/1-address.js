// What the reader has chosen lives in the address, so that a view can be linked
// to. It holds ids and names, which mean the same in a later run of the matrix:
//
//   #tab=tests&rows=by.driver&is.platform=wsl&status=fail&find=debian&check=CELL/PROBE
let state = new URLSearchParams();

// readAddress takes the state from the address, and returns what the link asks
// for that this run does not have.
function readAddress() {
  const hash = location.hash.slice(1);
  state = new URLSearchParams(hash.startsWith("note-") ? "tab=support" : hash);
  renamePositions();
  const missing = [];
  for (const [name, value] of [...state]) {
    if (!name.startsWith("is.")) continue;
    const key = name.slice("is.".length);
    if (data.axes.some((axis) => axis.key === key && axis.values.includes(value))) continue;
    state.delete(name);
    // A filter on an axis that no longer varies may still hold for every cell.
    const holds = (cell) => cell.settings.some((pair) => pair[0] === key && pair[1] === value);
    if (!data.cells.every(holds)) missing.push(`a cell with ${key}=${value}`);
  }
  if (state.has("check") && !linkedCheck()) {
    missing.push(`the check ${[state.get("check"), state.get("on")].filter(Boolean).join(" on ")}`);
    state.delete("check");
    state.delete("on");
  }
  return missing;
}

// renamePositions reads the links of the first release, which held places in
// the page's lists: axis2=1, rows=axis2 and check=14.3.
function renamePositions() {
  const axisAt = (name) => data.axes[/^axis(\d+)$/.exec(name)?.[1]];
  for (const [name, value] of [...state]) {
    if (axisAt(name)) {
      state.delete(name);
      state.set(`is.${axisAt(name).key}`, axisAt(name).values[Number(value) - 1] ?? value);
    } else if ((name === "rows" || name === "columns") && axisAt(value)) {
      state.set(name, `by.${axisAt(value).key}`);
    }
  }
  const [, cell, probe] = /^(\d+)\.(\d+)$/.exec(state.get("check")) ?? [];
  const check = data.cells[cell]?.checks.find((other) => other.probe === Number(probe));
  if (check) linkTo(check);
}

function linkTo(check) {
  set("check", check ? `${check.cell.id}/${data.probes[check.probe].name}` : "");
  set("on", check?.cell.variant);
}

function linkedCheck() {
  const [, id, probe] = /^([^/]+)\/(.+)$/.exec(state.get("check")) ?? [];
  return checksOf(id, probe).find((check) => !state.has("on") || check.cell.variant === state.get("on"));
}

function set(name, value) {
  if (value) state.set(name, value);
  else state.delete(name);
}

// writeAddress saves the state, as a step that Back undoes if asked to.
function writeAddress({ asStep = false } = {}) {
  try {
    history[asStep ? "pushState" : "replaceState"](null, "", `#${state}`);
    return true;
  } catch {
    return false; // A sandboxed frame has no history, and the page works without.
  }
}

// viewKey is the same for two states that differ only in the open check.
const viewKey = () => String(new URLSearchParams([...state].filter(([name]) => name !== "check" && name !== "on")));

const chosenDimension = (name, otherwise) => (dimensions.has(state.get(name)) ? state.get(name) : otherwise);
const chosenMarks = () => new Set((state.get("status") ?? "").split(",").filter(Boolean));
