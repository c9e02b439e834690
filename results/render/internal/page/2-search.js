// Search. A reader types either a setup ("Debian 13, OpenCL") or text to look
// for in names and logs. A term that describes some cell is taken for a setup,
// so that a log which mentions Debian cannot make another system match.

// tokens splits "ubuntu22.04" as it does "Ubuntu 22.04".
const tokens = (text) => text.toLowerCase().match(/\d+(?:\.\d+)*|\p{L}+/gu) ?? [];
const isNumber = (token) => /^\d/.test(token);

// A number matches by whole parts, so that 12 finds 12.4 but not 120 or 3.12.
const tokenMatches = (found, wanted) => (isNumber(wanted) ? `${found}.`.startsWith(`${wanted}.`) : found.startsWith(wanted));

const DESCRIBING = new Set(["image", "backend", "device", "platform", "os", "gpu", "arch", "driver", "toolkit", "runtime"]);
const TOOLKIT_NAMES = { cuda: "cuda", hip: "rocm", sycl: "oneapi", levelzero: "oneapi" };

// phrases returns the tokens of each thing that is declared or observed of a cell.
function phrases(cell) {
  if (cell.phrases) return cell.phrases;
  const known = new Map([...cell.settings, ...cell.facts]);
  const described = [
    ...data.axes.map((axis, i) => [axis.name, axisValue(cell, i)]),
    ...[...cell.settings, ...cell.facts].filter(([name]) => DESCRIBING.has(name) || data.fixedAxes.includes(name)),
    [TOOLKIT_NAMES[known.get("backend")] ?? "toolkit", known.get("toolkit") ?? ""],
  ];
  // Debian calls itself GNU/Linux under WSL too.
  cell.phrases = described.filter(([, value]) => value && value !== "unset").map((pair) => tokens(pair.join(" ").replace("GNU/Linux", "")));
  return cell.phrases;
}

// describes reports whether one of a cell's phrases has the tokens, in order.
function describes(wanted, cell) {
  const holdsAll = (phrase) => phrase.reduce((at, found) => at + (at < wanted.length && tokenMatches(found, wanted[at])), 0) === wanted.length;
  return wanted.length > 0 && phrases(cell).some(holdsAll);
}

// takesNumber reports whether some cell has a number after the word, as after "Debian".
function takesNumber(word) {
  const last = tokens(word).at(-1);
  const followed = (phrase) => phrase.some((found, i) => tokenMatches(found, last) && phrase.slice(i + 1).some(isNumber));
  return last !== undefined && !isNumber(last) && data.cells.some((cell) => phrases(cell).some(followed));
}

// parseSearch sorts a query into tests of a cell, and words to find in text.
function parseSearch(query) {
  const search = { setup: [], words: [] };
  for (const part of query.toLowerCase().split(",")) {
    const words = part.split(/\s+/).filter(Boolean);
    while (words.length) {
      const word = words.shift();
      const withNumber = isNumber(words[0] ?? "") && takesNumber(word);
      const wanted = tokens(withNumber ? `${word} ${words.shift()}` : word);
      const isId = (cell) => word.length >= 4 && cell.id.startsWith(word);
      if (!withNumber && data.cells.some(isId)) {
        search.setup.push(isId);
      } else if (withNumber || data.cells.some((cell) => describes(wanted, cell))) {
        search.setup.push((cell) => describes(wanted, cell));
      } else {
        search.words.push(word);
      }
    }
  }
  return search;
}

function hasWords(check, words) {
  const detail = data.details[check.detail];
  detail.text ??= [detail.what, ...detail.lines.map(([, text]) => text), detail.log].join(" ").toLowerCase();
  const probe = data.probes[check.probe].name.toLowerCase();
  return words.every((word) => probe.includes(word) || detail.text.includes(word));
}

// currentFilter returns the cells that the filters and the search leave, with
// the words that remain to be found in them.
function currentFilter() {
  const { setup, words } = parseSearch(state.get("find") ?? "");
  const byAxis = data.axes.flatMap((axis, i) => {
    const value = state.get(`is.${axis.key}`);
    return value === null ? [] : [(cell) => axisValue(cell, i) === value];
  });
  const tests = [...byAxis, ...setup];
  return { cells: data.cells.filter((cell) => tests.every((test) => test(cell))), words, asksOfSetup: setup.length > 0 && !words.length };
}

// answerFor says in a word whether a cell works. Only a cell that ran whole does.
function answerFor(cell) {
  const kinds = new Set(cell.checks.map((check) => data.marks[check.mark].kind));
  if (kinds.has("failed")) return { tone: "bad", word: "fails" };
  const shown = cell.checks.some((check) => data.marks[check.mark].kind === "passed" && !data.probes[check.probe].gate);
  if (shown && !kinds.has("untested") && !cell.narrowed.length) return { tone: "good", word: "passes" };
  return { tone: "quiet", word: shown ? "partly untested" : "untested" };
}

// drawAnswer answers "is my setup supported?" above the grid.
function drawAnswer(filter) {
  const MOST_NAMED = 3;
  const byWord = Map.groupBy(filter.asksOfSetup ? filter.cells : [], (cell) => answerFor(cell).word);
  const differing = data.axes.filter((_, i) => filter.cells.some((cell) => cell.values[i] !== filter.cells[0].values[i]));
  const differences = (cell) => differing.length && (pairs(cell, (axis, value) => differing.includes(axis) && value !== "unset") || "as it is");
  const lines = [...byWord].map(([word, cells]) => {
    const names = cells.length > MOST_NAMED ? count(cells.length, "cell") : cells.map((cell) => differences(cell) || label(cell) || cell.short).join("; ");
    return element("p", {}, chip(answerFor(cells[0]), word), ` ${names}`);
  });
  if (filter.asksOfSetup && !lines.length) lines.push(element("p", {}, chip({ tone: "quiet" }, "untested"), " No cell has this setup."));
  byId("answer").replaceChildren(...lines);
}
