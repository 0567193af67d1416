"use strict";
// Builds elements and formats numbers. Text only ever enters the page as text nodes.

const report = JSON.parse(document.getElementById("data").textContent);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const [key, text] of Object.entries(value)) element.style.setProperty(key, text);
    else if (value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const tag = (text, tone = "") => html("span", { class: `tag ${tone}` }, text);

function card({ id, title, note, isWide }, ...content) {
  return html("section", { id, class: isWide ? "card wide" : "card" },
    html("h2", {}, title), note && html("p", {}, note), content);
}

/** `columns` holds {name, isNumber}, and `rows` lists of cells. */
function plainTable(columns, rows) {
  const kind = (i) => ({ class: columns[i].isNumber ? "number" : false });
  return html("div", { class: "scroll" }, html("table", {},
    html("thead", {}, html("tr", {}, columns.map((column, i) => html("th", kind(i), column.name)))),
    html("tbody", {}, rows.map((row) => html("tr", {}, row.map((cell, i) => html("td", kind(i), cell)))))));
}

function chooser(label, names, chosen, onChange) {
  return html("select", { "aria-label": label, onchange: (event) => onChange(event.target.selectedIndex) },
    names.map((name, i) => html("option", { selected: i === chosen }, name)));
}

function formatNumber(value, digits = 4) {
  if (value === null) return "";
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e7)) return Number(value.toPrecision(digits)).toExponential();
  return String(size >= 10 ** digits ? Math.round(value) : Number(value.toPrecision(digits)));
}

function formatTime(ms) {
  if (ms === null) return "no time";
  if (ms !== 0 && ms < 1) return `${formatNumber(ms * 1000)} µs`;
  return ms < 1000 ? `${formatNumber(ms)} ms` : `${formatNumber(ms / 1000)} s`;
}

const formatCount = (count) => count.toLocaleString("en-US");
const formatPairs = (pairs) => pairs.map(([name, value]) => `${name}=${value}`).join(", ");
const labelOf = (name) => (name === "time" ? "time (ms)" : name);
const shorten = (text, length) => (text.length > length ? `${text.slice(0, Math.max(1, length - 1))}…` : text);
const range = (count) => Array.from({ length: count }, (_, i) => i);

const valuesOf = (problem, name) => problem.measures.find((measure) => measure.name === name).values;

const variedOf = (problem) => problem.parameters.filter((parameter) => parameter.values.length > 1);
/** A parameter with one value tells no two results apart. With none that does, all are shown. */
const isFixed = (problem, parameter) => parameter.values.length === 1 && variedOf(problem).length > 0;
const shownOf = (problem) => problem.parameters.filter((parameter) => !isFixed(problem, parameter));
const withoutFixed = (problem, pairs) => pairs.filter(([name]) => shownOf(problem).some((shown) => shown.name === name));

function configOf(problem, row) {
  return formatPairs(shownOf(problem).filter((parameter) => parameter.indices[row] >= 0)
    .map((parameter) => [parameter.name, parameter.values[parameter.indices[row]]]));
}

/** The first objective: its value in each row, and the rows that have one. */
function goalOf(problem) {
  const { name, maximize } = problem.objectives[0];
  const values = valuesOf(problem, name);
  return {
    name,
    maximize,
    values,
    label: labelOf(name),
    rows: range(values.length).filter((row) => values[row] !== null),
    isBetter: (a, b) => b === undefined || (maximize ? a > b : a < b),
  };
}
