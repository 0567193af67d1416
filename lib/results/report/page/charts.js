"use strict";
// SVG charts. Each is drawn for the width that it has, so that its text keeps its size on a phone.

const letterWidth = 6.4;

function extentOf(values) {
  let low = Infinity;
  let high = -Infinity;
  for (const value of values) {
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return [low, high];
}

function linearTicks(low, high, count) {
  const power = 10 ** Math.floor(Math.log10((high - low) / count));
  const step = power * ([1, 2, 5].find((factor) => (high - low) / (power * factor) <= count) ?? 10);
  const first = Math.ceil(low / step);
  return range(Math.floor(high / step) - first + 1).map((i) => (first + i) * step);
}

function logTicks(low, high, count) {
  const first = Math.floor(Math.log10(low));
  const powers = range(Math.ceil(Math.log10(high)) - first + 1).map((i) => 10 ** (first + i));
  const ticksAt = (factors) => powers.flatMap((power) => factors.map((factor) => factor * power))
    .filter((tick) => tick >= low && tick <= high);
  const ticks = [[1, 2, 5], [1, 3]].map(ticksAt).find((some) => some.length <= count + 1) ?? ticksAt([1]);
  return ticks.filter((_, i) => i % Math.ceil(ticks.length / (count + 1)) === 0);
}

/** An axis that covers `values`. `at` gives a value's place from 0 to 1, and `valueAt` is its inverse. */
function numberAxis(values, { label, fromZero = false, padding = 0.05, isWhole = false } = {}) {
  const [least, most] = extentOf(values);
  const isLog = !fromZero && least > 0 && most / least > 20;
  const [to, from] = isLog ? [Math.log, Math.exp] : [Number, Number];
  const start = fromZero ? 0 : to(least);
  const room = (to(most) - start) * padding || (to(most) === start ? Math.abs(start) * 0.1 || 1 : 0);
  const [low, high] = [fromZero ? 0 : start - room, to(most) + room];
  const at = (value) => (to(value) - low) / (high - low);
  return {
    label: label && isLog ? `${label}, logarithmic` : label,
    at,
    valueAt: (place) => from(low + place * (high - low)),
    ticks: (count) => (isLog ? logTicks : linearTicks)(from(low), from(high), count)
      .filter((tick) => !isWhole || Number.isInteger(tick))
      .map((tick) => ({ place: at(tick), text: formatNumber(tick, 6) })),
  };
}

/** As `numberAxis`, but zeros among values of many magnitudes, as errors are, stand apart below a logarithmic axis. */
function wideAxis(values, label) {
  const others = values.filter((value) => value !== 0);
  const [least, most] = extentOf(others);
  if (others.length === values.length || !(least > 0 && most / least > 1000)) return numberAxis(values, { label });
  const [axis, zero, gap] = [numberAxis(others, { label }), 0.04, 0.14];
  const shifted = (place) => gap + place * (1 - gap);
  return {
    label: axis.label,
    at: (value) => (value === 0 ? zero : shifted(axis.at(value))),
    valueAt: (place) => (place < gap ? 0 : axis.valueAt((place - gap) / (1 - gap))),
    ticks: (count) => [{ place: zero, text: "0" },
      ...axis.ticks(count - 1).map(({ place, text }) => ({ place: shifted(place), text }))],
  };
}

/** An axis with a band for each name. It labels as many as there is room for. */
function nameAxis(names, label) {
  const at = (index) => (index + 0.5) / names.length;
  return {
    label,
    at,
    isNames: true,
    ticks(_, pixels, isUpright) {
      const longest = Math.min(14, extentOf(names.map((name) => name.length))[1]);
      const wanted = isUpright ? 14 : (names.length > 6 ? longest : 3) * letterWidth + 6;
      const every = Math.max(1, Math.ceil((names.length * wanted) / pixels));
      const letters = isUpright ? 14 : Math.floor(((pixels / names.length) * every - 4) / letterWidth);
      return names.map((name, i) => ({ place: at(i), text: shorten(name, letters) })).filter((_, i) => i % every === 0);
    },
  };
}

function drawChart({ x, y, height, title }, drawMarks, width) {
  const top = y.label ? 24 : 8;
  const bottom = height - (x.label ? 38 : 22);
  const yTicks = y.ticks(Math.max(3, Math.floor(height / 36)), bottom - top, true);
  const left = 12 + letterWidth * Math.max(2, ...yTicks.map((tick) => tick.text.length));
  const right = Math.max(left + 20, width - 12);
  const across = (place) => left + place * (right - left);
  const up = (place) => bottom - place * (bottom - top);
  const area = { left, right, top, bottom, x: (value) => across(x.at(value)), y: (value) => up(y.at(value)) };
  return svg("svg", { width, height, role: "img", "aria-label": title },
    yTicks.map(({ place, text }) => [
      !y.isNames && svg("line", { class: "rule", x1: left, x2: right, y1: up(place), y2: up(place) }),
      svg("text", { x: left - 7, y: up(place) + 4, "text-anchor": "end" }, text)]),
    x.ticks(Math.max(3, Math.floor(width / 75)), right - left).map(({ place, text }) =>
      svg("text", { x: across(place), y: bottom + 16, "text-anchor": "middle" }, text)),
    svg("line", { class: "rule", x1: left, x2: right, y1: bottom, y2: bottom }),
    y.label && svg("text", { x: 0, y: 11 }, y.label),
    x.label && svg("text", { x: (left + right) / 2, y: height - 4, "text-anchor": "middle" }, x.label),
    drawMarks(area));
}

/** `drawMarks` is given the plot's edges, and functions `x` and `y` from values to pixels. */
function chart(options, drawMarks) {
  const holder = html("div", { class: "chart", style: { height: `${options.height}px` } });
  let drawnWidth = 0;
  new ResizeObserver(() => {
    if (holder.clientWidth === drawnWidth || holder.clientWidth === 0) return;
    drawnWidth = holder.clientWidth;
    holder.replaceChildren(drawChart(options, drawMarks, drawnWidth));
  }).observe(holder);
  return holder;
}

/** Any number of points as one path, with at most one in each small square. */
function dots(rows, xOf, yOf, tone = "") {
  const taken = new Set();
  let path = "";
  for (const row of rows) {
    const [x, y] = [xOf(row), yOf(row)];
    const square = Math.round(x / 3) * 4096 + Math.round(y / 3);
    if (!taken.has(square)) path += `M${x.toFixed(1)} ${y.toFixed(1)}h0`;
    taken.add(square);
  }
  return svg("path", { class: `dots ${tone}`, d: path });
}

const dot = (cx, cy, hint, attributes = {}) =>
  svg("circle", { class: "mark good", cx, cy, r: 3.5, ...attributes }, svg("title", {}, hint));

/** A line that holds each point's height until the next. */
const steps = (points) => points.map(([x, y], i) => (i === 0 ? `M${x} ${y}` : `H${x}V${y}`)).join("");

function quantileOf(sorted, fraction) {
  const place = fraction * (sorted.length - 1);
  const below = Math.floor(place);
  return sorted[below] + (sorted[Math.ceil(place)] - sorted[below]) * (place - below);
}

/** From dark blue for the worst (0) to yellow for the best (1); it reads the same without colour vision. */
function heatColour(place) {
  const stops = [[38, 52, 110], [37, 110, 158], [48, 166, 150], [140, 208, 110], [250, 232, 96]];
  const scaled = place * (stops.length - 1);
  const below = Math.max(0, Math.min(stops.length - 2, Math.floor(scaled)));
  return `rgb(${stops[below].map((part, i) => Math.round(part + (stops[below + 1][i] - part) * (scaled - below)))})`;
}

const seriesColour = (index) => `hsl(${(214 + index * 137.5) % 360} 62% 50%)`;
