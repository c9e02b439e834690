// A long table of buttons, as the grid and the view of tests are. Rows are added
// a batch at a time as the reader nears the end, and the arrow keys move in it.
const BATCH_ENTRIES = 700;
const MOST_COLUMNS = 300;

// Each move is a step down, a step across, and how many such steps to take.
const MOVES = new Map([
  ["ArrowUp", [-1, 0, 1]], ["ArrowDown", [1, 0, 1]], ["ArrowLeft", [0, -1, 1]], ["ArrowRight", [0, 1, 1]],
  ["PageUp", [-1, 0, 15]], ["PageDown", [1, 0, 15]], ["Home", [0, -1, MOST_COLUMNS]], ["End", [0, 1, MOST_COLUMNS]],
]);

class LongTable {
  constructor(section) {
    this.table = section.querySelector("table");
    this.status = section.querySelector("[role=status]");
    this.more = section.querySelector(".more");
    this.nearEnd = new IntersectionObserver((seen) => seen.some((row) => row.isIntersecting) && this.drawMore());
    this.more.addEventListener("click", () => this.drawMore());
    this.table.addEventListener("keydown", (event) => this.move(event));
    // The table is one stop for the Tab key: the entry that last had the focus.
    this.table.addEventListener("focusin", (event) => {
      this.table.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
      event.target.setAttribute("tabindex", 0);
    });
  }

  // draw takes the headings of the columns that name a row and of the others,
  // and a function that gives a row's cells for the columns that fit.
  draw({ names, columns, rows, heading, drawRow }) {
    const fitting = columns.slice(0, MOST_COLUMNS);
    const head = element("tr", {}, ...names.map((name) => element("th", { scope: "col", class: "name" }, name)), ...fitting.map(heading));
    this.table.replaceChildren(element("thead", {}, head), element("tbody", {}));
    this.rows = rows;
    this.cut = columns.length - fitting.length;
    this.drawRow = (row) => element("tr", {}, ...drawRow(row, fitting));
    this.drawMore();
    this.table.querySelector("td button")?.setAttribute("tabindex", 0);
    this.fit();
  }

  drawMore() {
    const body = this.table.tBodies[0];
    const batch = Math.ceil(BATCH_ENTRIES / this.table.rows[0].cells.length);
    body.append(...this.rows.slice(body.rows.length, body.rows.length + batch).map(this.drawRow));
    const [shown, all] = [body.rows.length, this.rows.length];
    this.more.hidden = shown === all;
    const cut = this.cut ? ` ${this.cut} more columns do not fit: filter, or choose other columns.` : "";
    const rows = shown === all ? count(all, "row") : `${shown} of ${all} rows`;
    this.status.textContent = all ? `${rows}.${cut} Arrow keys move, and Enter opens a check.` : "Nothing matches.";
    this.nearEnd.disconnect();
    if (shown < all) this.nearEnd.observe(body.rows[Math.max(shown - 5, 0)]);
  }

  // fit joins the columns that name a row into one if the table is too wide.
  // That one stays in place while the results scroll.
  fit() {
    const box = this.table.parentElement;
    this.table.classList.remove("compact");
    this.table.classList.toggle("compact", box.scrollWidth > box.clientWidth);
    box.style.scrollPaddingLeft = `${this.table.rows[0]?.cells[0].offsetWidth ?? 0}px`;
    box.previousElementSibling.hidden = box.scrollWidth <= box.clientWidth;
  }

  move(event) {
    if (!MOVES.has(event.key) || !event.target.closest("td") || event.altKey || event.metaKey) return;
    event.preventDefault();
    const [down, across, steps] = MOVES.get(event.key);
    let entry = event.target;
    for (let step = 0; step < steps; step++) entry = this.neighbour(entry, down, across) ?? entry;
    entry.focus();
  }

  // neighbour finds the next entry in a direction, past any empty places.
  neighbour(entry, down, across) {
    let [row, column] = [entry.closest("tr").sectionRowIndex, entry.closest("td").cellIndex];
    const rows = this.table.tBodies[0].rows;
    for (;;) {
      [row, column] = [row + down, column + across];
      if (row === rows.length) this.drawMore();
      const place = rows[row]?.cells[column];
      if (!place || place.firstElementChild) return place?.firstElementChild;
    }
  }
}
