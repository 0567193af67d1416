"use strict";
// The table of all results. Only one page of rows is ever in the document.

const rowsPerPage = 25;

const statusTag = (name) => tag(name, name === "ok" ? "good" : name === "over_limits" ? "warn" : "bad");

/**
 * Each has `text(row)`, and `key(row)`: a number to sort by, or null.
 * Status and time come first, so that many parameters cannot push them out of view.
 */
function columnsOf(problem) {
  const log = (row) => report.logs[problem.log[row]] ?? "";
  const status = (row) => report.statuses[problem.status[row]];
  const columns = [
    { name: "#", isNumber: true, key: (row) => row, text: (row) => String(row + 1) },
    { name: "status", pinned: "pin-status", isSearched: true, key: (row) => problem.status[row], text: status,
      cell: (row) => statusTag(status(row)) },
    ...problem.measures.map((measure) => ({
      name: measure.name,
      head: labelOf(measure.name),
      measure,
      pinned: measure.name === "time" ? "pin-time" : "",
      isNumber: true,
      key: (row) => measure.values[row],
      text: (row) => formatNumber(measure.values[row]),
    })),
    ...shownOf(problem).map(({ name, values, indices }) => ({
      name,
      isSearched: true,
      isNumber: values.every((value) => value !== "" && !Number.isNaN(Number(value))),
      key: (row) => (indices[row] < 0 ? null : indices[row]),
      text: (row) => values[indices[row]] ?? "",
    })),
  ];
  if (problem.log.some((index) => index >= 0)) {
    columns.push({
      name: "message",
      isSearched: true,
      key: (row) => (problem.log[row] < 0 ? null : problem.log[row]),
      text: log,
      cell: (row) => log(row) &&
        html("details", {}, html("summary", {}, shorten(log(row).trim().split("\n")[0], 60)), html("pre", {}, log(row))),
    });
  }
  return columns;
}

const orderings = { "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b };

/** The test for one word of the filter: `block=64`, `time<2`, or text to find. */
function testOf(word, columns) {
  const [, name, operator, wanted] = /^(.+?)(<=|>=|!=|=|<|>)(.*)$/.exec(word) ?? [];
  const column = columns.find((each) => each.name === name);
  if (!column) {
    const searched = columns.filter((each) => each.isSearched);
    const part = word.toLowerCase();
    return (row) => searched.some((each) => each.text(row).toLowerCase().includes(part));
  }
  if (wanted === "") return () => true;
  if (operator.endsWith("=") && !orderings[operator]) return (row) => (column.text(row) === wanted) === (operator === "=");
  const numberOf = column.measure ? column.key : (row) => parseFloat(column.text(row));
  return (row) => orderings[operator](numberOf(row) ?? NaN, Number(wanted));
}

/** Rows without a key come last, whichever way it goes. */
function sortedRows(count, column, isDescending) {
  const keys = range(count).map(column.key);
  const sign = isDescending ? -1 : 1;
  return range(count).filter((row) => keys[row] !== null).sort((a, b) => sign * (keys[a] - keys[b]))
    .concat(range(count).filter((row) => keys[row] === null));
}

function resultsSection(problem, goal) {
  const columns = columnsOf(problem);
  const count = problem.status.length;
  const state = { column: null, isDescending: false, sorted: [], shown: [], page: 0 };
  const body = html("tbody");
  const position = html("span", { id: "position", class: "muted", "aria-live": "polite" });
  const input = html("input", {
    id: "filter", type: "search", "aria-label": "Filter", oninput: filter,
    placeholder: `Filter: ${configOf(problem, 0).split(", ")[0]}  time<2  status!=ok  or any text`,
  });
  const previous = html("button", { onclick: () => show(state.page - 1) }, "Previous");
  const next = html("button", { id: "next", onclick: () => show(state.page + 1) }, "Next");
  // The first columns stay in view when the table is scrolled sideways.
  const kindOf = (column) => ({ class: `${column.isNumber ? "number" : ""} ${column.pinned ?? ""}` });
  const heads = columns.map((column) => html("th", kindOf(column),
    html("button", { onclick: () => sort(column, column === state.column && !state.isDescending) }, column.head ?? column.name)));

  function show(page) {
    state.page = page;
    const first = page * rowsPerPage;
    const rows = state.shown.slice(first, first + rowsPerPage);
    body.replaceChildren(...rows.map((row) => html("tr", { class: row === problem.winner?.row ? "chosen" : false },
      columns.map((column) => html("td", kindOf(column), (column.cell ?? column.text)(row))))));
    position.textContent = rows.length === 0 ? "Nothing matches"
      : `${formatCount(first + 1)} to ${formatCount(first + rows.length)} of ${formatCount(state.shown.length)}`;
    previous.disabled = page === 0;
    next.disabled = first + rowsPerPage >= state.shown.length;
  }

  function filter() {
    const tests = input.value.split(/,?\s+/).filter(Boolean).map((word) => testOf(word, columns));
    state.shown = state.sorted.filter((row) => tests.every((test) => test(row)));
    show(0);
  }

  function sort(column, isDescending) {
    Object.assign(state, { column, isDescending, sorted: sortedRows(count, column, isDescending) });
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    heads[columns.indexOf(column)].setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    filter();
  }

  sort(columns.find((column) => column.measure?.name === goal.name), goal.maximize);
  return card({ id: "results", title: "All results", note: "As the search measured them. Click a heading to sort.", isWide: true },
    html("div", { class: "controls" }, input),
    html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, heads)), body)),
    html("div", { class: "controls" }, previous, next, position));
}
