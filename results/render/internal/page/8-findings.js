// The cells of each finding, as links that open their check.
const FEW_CELLS = 5;

function listCells(list, most) {
  const ids = list.dataset.cells.split(" ");
  list.replaceChildren(...ids.slice(0, most).map((id) => {
    const checks = checksOf(id, list.dataset.probe);
    const { cell } = checks[0];
    const link = button(cell.short, { class: "link" }, (node) => openPanel(checks, node));
    return element("li", {}, link, " ", element("code", {}, label(cell)));
  }));
  if (ids.length <= most) return;
  list.append(element("li", {}, button(`Show all ${ids.length} cells`, {}, () => {
    listCells(list, ids.length);
    list.children[most].firstChild.focus();
  })));
}

function drawFindings() {
  for (const list of document.querySelectorAll("[data-cells]")) listCells(list, FEW_CELLS);
  for (const advice of document.querySelectorAll("#findings .advice")) advice.replaceChildren(...withCode(advice.textContent));
}
