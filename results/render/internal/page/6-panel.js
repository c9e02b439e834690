// The panel with one check's log, cause, facts and commands.
const MOST_CHECKS = 100;
const panel = byId("panel");
const panelCoversPage = matchMedia("(max-width: 900px)");
// opener gets the focus back, and openedFrom is the view that Back returns to.
let opener;
let openedFrom;

// withCode shows what gpumatrix's own advice has between backticks as code.
const withCode = (text) => text.split("`").map((part, i) => (i % 2 ? element("code", {}, part) : part));

function definitions(list) {
  const entry = ([name, text]) => [element("dt", {}, name), element("dd", {}, ...(name === "advice" ? withCode(text) : [text]))];
  return element("dl", {}, ...list.flatMap(entry));
}

const titled = (title, list) => (list.length ? [element("h3", {}, title), definitions(list)] : []);

function command(text) {
  // Each word is kept whole, or a line could break inside "--probe".
  const line = element("pre", {}, ...text.split(/( )/).map((word) => (word === " " ? word : element("span", {}, word))));
  const copy = button("Copy", { "aria-label": `Copy ${text}` }, async (node) => {
    try {
      await navigator.clipboard.writeText(text);
      node.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(line);
    }
  });
  return element("div", { class: "command" }, line, copy);
}

function artifactLinks(paths) {
  if (!paths?.length) return [];
  const link = (path) => element("a", { href: `./${path.split("/").map(encodeURIComponent).join("/")}`, download: "" }, path.split(".artifacts/").at(-1));
  return [
    element("h3", {}, "Artifacts"),
    element("ul", {}, ...paths.map((path) => element("li", {}, link(path)))),
    element("p", { class: "about" }, "These links work where the page is saved in the run's folder."),
  ];
}

function describe(check, firstLines) {
  const [cell, probe, mark, detail] = [check.cell, data.probes[check.probe], data.marks[check.mark], data.details[check.detail]];
  const time = check.ms > 0 ? [["time", `${check.ms / 1000} s`]] : [];
  return [
    element("h2", {}, chip(mark, mark.symbol), ` ${probe.name}: ${detail.what}`),
    element("p", { class: "about" }, element("code", {}, `${cell.short} ${label(cell)}`)),
    definitions([...firstLines, ...detail.lines, ...time]),
    element("h3", {}, "Log"),
    detail.log ? element("pre", { id: "log", tabindex: 0 }, detail.log) : element("p", { class: "about" }, "No output."),
    ...artifactLinks(detail.artifacts),
    element("h3", {}, "Repeat it"),
    command(cell.run + probe.flag),
    command(cell.shell),
    ...titled("Observed", cell.facts),
    ...titled("Settings", cell.settings),
  ];
}

// openPanel shows the first of the checks, as a step that Back undoes.
function openPanel(checks, from, firstLines = []) {
  const asStep = panel.hidden;
  linkTo(checks[0]);
  if (writeAddress({ asStep }) && asStep) openedFrom = viewKey();
  showPanel(checks, from, firstLines);
}

function showPanel(checks, from, firstLines = []) {
  const body = element("div", {});
  const list = element("div", { class: "checks", role: "group", "aria-label": "Checks of this entry" });
  const show = (check, node) => {
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    node.setAttribute("aria-current", true);
    body.replaceChildren(...describe(check, firstLines));
    byId("log")?.scrollTo(0, byId("log").scrollHeight);
  };
  const manyCells = checks.some((check) => check.cell !== checks[0].cell);
  list.append(...checks.slice(0, MOST_CHECKS).map((check) => {
    const mark = data.marks[check.mark];
    const name = (manyCells ? `${check.cell.short} ` : "") + data.probes[check.probe].name;
    return button([chip(mark, mark.symbol), ` ${name}`], { title: label(check.cell), "aria-label": `${name}: ${mark.name}` }, (node) => {
      linkTo(check);
      writeAddress();
      show(check, node);
    });
  }));
  if (checks.length > MOST_CHECKS) list.append(`and ${checks.length - MOST_CHECKS} more`);
  list.hidden = checks.length < 2;
  panel.replaceChildren(button("Close", { class: "close" }, closePanel), list, body);
  setPanelOpen(true);
  show(checks[0], list.firstChild);
  opener = from;
  opener?.setAttribute("aria-current", true);
  opener?.scrollIntoView({ block: "nearest", inline: "nearest" });
  panel.scrollTop = 0;
  panel.focus({ preventScroll: true });
}

function setPanelOpen(open) {
  opener?.removeAttribute("aria-current");
  panel.hidden = !open;
  fitToScreen();
}

function fitToScreen() {
  // The Tab key must not wander into what the panel covers.
  document.querySelector("main").inert = !panel.hidden && panelCoversPage.matches;
  grid.fit();
  testTable.fit();
}

function hidePanel() {
  if (panel.hidden) return;
  setPanelOpen(false);
  openedFrom = undefined;
  // The opener is gone if the grid has been redrawn, and a link has none.
  const candidates = [opener, grid.table.querySelector("[tabindex='0']"), byId("tabs").querySelector("[aria-current=true]")];
  candidates.find((node) => node?.checkVisibility()).focus();
}

// closePanel takes back the step that opened the panel, if that is all it undoes.
function closePanel() {
  const stepsBack = openedFrom === viewKey();
  hidePanel();
  linkTo(undefined);
  if (stepsBack) history.back();
  else writeAddress();
}
