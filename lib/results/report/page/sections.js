"use strict";
// The cards that describe one problem. Each gives nothing when it has nothing to show.

const mostListed = 50;

const figure = (value, caption) => html("div", { class: "figure" }, html("b", {}, value), html("span", {}, caption));
const formatInterval = ({ low, high }) => `${formatTime(low)} to ${formatTime(high)}`;
const byImportance = (problem) => variedOf(problem).sort((a, b) => b.importance - a.importance);

function spaceFigure({ space: { valid, total, estimated }, status }) {
  if (valid === 0) return null;
  const count = (number) => (number < 1e12 ? formatCount(Math.round(number)) : formatNumber(number, 3));
  const tried = formatNumber(Math.min(100, (100 * status.length) / valid), 2);
  return figure(`${estimated ? "about " : ""}${count(valid)}`,
    `in the space${total > valid ? `, of ${count(total)} combinations` : ""}; ${tried}% tried`);
}

function barsOf(rows) {
  return html("div", { class: "bars" }, rows.map(({ name, share, remark }) => [
    html("code", {}, name),
    html("div", { class: "track" }, html("div", { style: { width: `${100 * share}%` } })),
    html("span", { class: "number" }, `${Math.round(100 * share)}%`, remark && html("span", { class: "muted" }, ` ${remark}`))]));
}

function finalistsTable(problem) {
  const columns = [{ name: "Closing race" }, { name: "Time", isNumber: true }, { name: "95% interval", isNumber: true },
    { name: "Configuration" }];
  return plainTable(columns, problem.finalists.map((finalist, place) => [
    [place === 0 ? tag("winner", "good") : finalist.isTied ? tag("tie") : tag("behind", "faint"),
      finalist.isDefault && [" ", tag("default", "faint")]],
    formatTime(finalist.time), formatInterval(finalist), html("code", {}, formatPairs(withoutFixed(problem, finalist.config)))]));
}

function winnerSection(problem) {
  const { winner, finalists } = problem;
  const good = problem.status.filter((status) => status === 0).length;
  const tally = figure(`${formatCount(good)} of ${formatCount(problem.status.length)}`, "configurations ran well");
  if (!winner) {
    const note = good === 0 ? "No configuration gave a good result." : "No result has a value for the objective.";
    return card({ id: "winner", title: "No winner", note, isWide: true },
      html("div", { class: "figures" }, spaceFigure(problem)));
  }
  const fixed = problem.parameters.filter((parameter) => isFixed(problem, parameter));
  const standing = winner.verified ? tag("verified", "good") : tag(winner.provisional ? "provisional" : "unverified", "warn");
  return card({ id: "winner", title: ["Winner ", standing], isWide: true },
    html("div", { class: "figures" },
      winner.time !== null && figure(formatTime(winner.time), `95% interval ${formatInterval(winner)}`),
      winner.metrics.map(([name, value]) => figure(formatNumber(value), name)),
      winner.defaultTime && figure(`${formatNumber(winner.defaultTime / winner.time, 3)}×`, "the default's speed"),
      tally, spaceFigure(problem)),
    html("div", { class: "chips" },
      withoutFixed(problem, winner.config).map(([name, value]) => html("span", { class: "chip" }, `${name} `, html("b", {}, value)))),
    fixed.length > 0 && html("details", { id: "fixed" },
      html("summary", { class: "muted" }, `${formatCount(fixed.length)} more with one value in every result`),
      html("p", {}, html("code", {}, formatPairs(fixed.map(({ name, values }) => [name, values[0]]))))),
    finalists.length > 1 && finalistsTable(problem),
    finalists.length === 0 && html("p", {}, "The best so far: no closing race has confirmed it."),
    winner.caveats.map((caveat) => html("p", {}, `Note: ${caveat}.`)));
}

function sharesSection({ winner }) {
  const kernels = winner?.kernels ?? [];
  if (kernels.length === 0 || (kernels.length === 1 && kernels[0].launches === 1)) return null;
  const note = "Each kernel's share of the winner's time. Untimed steps are left out.";
  return card({ id: "shares", title: "Where the time goes", note, isWide: true },
    barsOf(kernels.map(({ name, share, launches }) =>
      ({ name, share, remark: `in ${formatCount(launches)} ${launches === 1 ? "launch" : "launches"}` }))));
}

function progressSection(problem, goal) {
  if (goal.rows.length === 0) return null;
  const end = extentOf(problem.arrival)[1];
  // Imported results have no times of arrival.
  const [unit, unitMs] = end > 7.2e6 ? ["hours", 3.6e6] : end > 1.8e5 ? ["minutes", 6e4] : ["seconds", 1e3];
  const moments = end > 0 ? problem.arrival.map((ms) => ms / unitMs) : problem.arrival.map((_, row) => row + 1);
  const records = [];
  for (const row of [...goal.rows].sort((a, b) => moments[a] - moments[b]))
    if (goal.isBetter(goal.values[row], goal.values[records.at(-1)])) records.push(row);

  const title = "Best so far";
  const x = numberAxis(moments, { label: end > 0 ? `${unit} of tuning` : "results", fromZero: true, padding: 0.02 });
  const y = numberAxis(goal.rows.map((row) => goal.values[row]), { label: goal.label });
  return card({ id: "progress", title, note: `Each dot is a configuration. ${goal.maximize ? "Higher" : "Lower"} is better.` },
    chart({ x, y, height: 240, title }, (area) => {
      const [xOf, yOf] = [(row) => area.x(moments[row]), (row) => area.y(goal.values[row])];
      return [
        dots(goal.rows, xOf, yOf),
        svg("path", { class: "curve good", d: `${steps(records.map((row) => [xOf(row), yOf(row)]))}H${area.right}` }),
        records.slice(-mostListed).map((row) =>
          dot(xOf(row), yOf(row), `${configOf(problem, row)}\n${goal.label}: ${formatNumber(goal.values[row])}`))];
    }));
}

function distributionSection(problem) {
  const times = Float64Array.from(valuesOf(problem, "time").filter((time) => time !== null)).sort();
  if (times.length === 0) return null;
  const x = numberAxis(times, { label: labelOf("time"), padding: 0 });
  const counts = new Array(Math.min(50, Math.max(8, Math.round(2 * Math.sqrt(times.length))))).fill(0);
  for (const time of times) counts[Math.min(counts.length - 1, Math.floor(x.at(time) * counts.length))] += 1;

  const title = "Distribution of times";
  const near = times.filter((time) => time <= times[0] * 1.05).length;
  const note = `The median is ${formatTime(quantileOf(times, 0.5))}; ${formatCount(near)} within 5% of the fastest.`;
  const y = numberAxis(counts, { label: "configurations", fromZero: true, isWhole: true });
  return card({ id: "distribution", title, note }, chart({ x, y, height: 240, title }, (area) => {
    const width = (area.right - area.left) / counts.length;
    const edge = (bin) => formatTime(x.valueAt(bin / counts.length));
    return counts.map((count, bin) => count > 0 && svg("rect", {
      class: "mark", x: area.left + bin * width, width: Math.max(1, width - 1.5), rx: 1.5,
      y: Math.min(area.y(count), area.bottom - 1), height: Math.max(1, area.bottom - area.y(count)),
    }, svg("title", {}, `${formatCount(count)} from ${edge(bin)} to ${edge(bin + 1)}`)));
  }));
}

function importanceSection(problem, goal) {
  const parameters = byImportance(problem);
  if (parameters.length === 0 || goal.rows.length < 2) return null;
  const note = `The share of the variation in ${goal.name} that each explains alone, among the configurations tried.`;
  return card({ id: "importance", title: "Importance of the parameters", note, isWide: parameters.length < 2 },
    barsOf(parameters.map(({ name, importance }) => ({ name, share: importance }))));
}

/** A parameter's values in at most `most` bands of neighbours: their names, and the band of a row. */
function bandsOf({ values, indices }, most) {
  const size = Math.ceil(values.length / most);
  const names = range(Math.ceil(values.length / size)).map((band) => {
    const [first, last] = [values[band * size], values[Math.min(values.length, (band + 1) * size) - 1]];
    return size === 1 ? first : `${first}…${last}`;
  });
  return { names, of: (row) => Math.floor(indices[row] / size) };
}

function heatMap(goal, across, upward) {
  const [columns, lines] = [bandsOf(across, 32), bandsOf(upward, 16)];
  const best = lines.names.map(() => []);
  for (const row of goal.rows) {
    const [line, column] = [best[lines.of(row)], columns.of(row)];
    if (line && column >= 0 && goal.isBetter(goal.values[row], line[column])) line[column] = goal.values[row];
  }
  const shade = numberAxis(best.flatMap((line) => Object.values(line)), { padding: 0 });
  const options = { x: nameAxis(columns.names, across.name), y: nameAxis(lines.names, upward.name), title: "Heat map" };
  return chart({ ...options, height: Math.max(220, 62 + 20 * best.length) }, (area) => {
    const [width, height] = [(area.right - area.left) / columns.names.length, (area.bottom - area.top) / best.length];
    return best.map((line, j) => columns.names.map((name, i) => {
      const box = { x: area.x(i) - width / 2, y: area.y(j) - height / 2, width: Math.max(1, width - 2), height: height - 2, rx: 3 };
      if (line[i] === undefined) return svg("rect", { ...box, class: "hole" });
      const merit = goal.maximize ? shade.at(line[i]) : 1 - shade.at(line[i]);
      const text = formatNumber(line[i], 3);
      const hint = `${across.name}=${name}, ${upward.name}=${lines.names[j]}\n${goal.label}: ${formatNumber(line[i])}`;
      return [
        svg("rect", { ...box, fill: heatColour(merit) }, svg("title", {}, hint)),
        width > text.length * letterWidth + 4 && svg("text",
          { class: merit < 0.4 ? "on-dark" : "on-light", x: area.x(i) - 1, y: area.y(j) + 3, "text-anchor": "middle" }, text)];
    }));
  });
}

/** A chart of two of `items`, which the reader can choose if there are more. */
function pairChart(items, draw) {
  const chosen = [0, 1];
  const holder = html("div", {}, draw(items[0], items[1]));
  const choose = (side) => chooser(side === 0 ? "Across" : "Upward", items.map((item) => item.name), side, (index) => {
    chosen[side] = index;
    holder.replaceChildren(draw(items[chosen[0]], items[chosen[1]]));
  });
  return [items.length > 2 && html("div", { class: "controls" }, choose(0), "against", choose(1)), holder];
}

function heatSection(problem, goal) {
  const parameters = byImportance(problem);
  if (parameters.length < 2 || goal.rows.length < 2) return null;
  const note = `The best ${goal.label} for each pair of values. Yellow is best; an empty cell has no good result.`;
  return card({ id: "heat", title: "The two that matter most", note },
    pairChart(parameters, (across, upward) => heatMap(goal, across, upward)));
}

function effectChart(goal, parameter, y) {
  const bands = bandsOf(parameter, 24);
  const groups = bands.names.map(() => []);
  for (const row of goal.rows) groups[bands.of(row)]?.push(goal.values[row]);
  const spreads = groups.map((group) => {
    const sorted = Float64Array.from(group).sort();
    return [0, 0.25, 0.5, 0.75, 1].map((fraction) => quantileOf(sorted, fraction));
  });
  return chart({ x: nameAxis(bands.names), y, height: 150, title: parameter.name }, (area) => {
    const half = Math.min(13, (0.32 * (area.right - area.left)) / groups.length);
    return spreads.map((spread, band) => {
      if (groups[band].length === 0) return null;
      const [least, lower, middle, upper, most] = spread.map(area.y);
      const x = area.x(band);
      const hint = `${parameter.name}=${bands.names[band]}: ${formatCount(groups[band].length)} results\n` +
        `best ${formatNumber(spread[goal.maximize ? 4 : 0])}, median ${formatNumber(spread[2])}`;
      return svg("g", {}, svg("title", {}, hint),
        svg("path", { class: "whisker", d: `M${x} ${least}V${lower}M${x} ${upper}V${most}` }),
        svg("rect", { class: "box", x: x - half, width: 2 * half, y: upper, height: lower - upper, rx: 2 }),
        svg("path", { class: "curve", d: `M${x - half} ${middle}h${2 * half}` }),
        dot(x, goal.maximize ? most : least, hint, { r: 3 }));
    });
  });
}

function effectsSection(problem, goal) {
  const parameters = byImportance(problem);
  if (parameters.length === 0 || goal.rows.length < 2) return null;
  const y = numberAxis(goal.rows.map((row) => goal.values[row]));
  const note = `The ${goal.label} at each value: the range, the middle half, the median, and a dot for the best.`;
  return card({ id: "effects", title: "Effect of each parameter", note, isWide: true },
    html("div", { class: "small-charts" }, parameters.map((parameter) =>
      html("div", {}, html("h3", {}, html("code", {}, parameter.name)), effectChart(goal, parameter, y)))));
}

function paretoSection(problem) {
  const { front } = problem;
  if (front.length === 0) return null;
  const title = "Pareto front";
  const measures = problem.objectives.map(({ name }) => ({ name, values: [...valuesOf(problem, name)] }));
  for (const { row, values } of problem.raced) values.forEach((value, i) => { measures[i].values[row] = value; });
  const rows = range(problem.status.length).filter((row) => measures.every(({ values }) => values[row] !== null));
  const axisOf = ({ name, values }) => wideAxis(rows.map((row) => values[row]), labelOf(name));
  const draw = (across, upward) => chart({ x: axisOf(across), y: axisOf(upward), height: 280, title }, (area) => {
    const [xOf, yOf] = [(row) => area.x(across.values[row]), (row) => area.y(upward.values[row])];
    const marked = front.filter((_, i) => i % Math.ceil(front.length / 500) === 0);
    return [
      dots(rows, xOf, yOf),
      measures.length === 2 && svg("path", { class: "curve good", d: steps(front.map((row) => [xOf(row), yOf(row)])) }),
      marked.map((row) => dot(xOf(row), yOf(row), configOf(problem, row), { r: 4.5 }))];
  });
  const note = `In green, the ${formatCount(front.length)} that no other configuration beats in every objective.` +
    (front.length > mostListed ? ` The first ${mostListed} are listed.` : "");
  return card({ id: "pareto", title, note, isWide: true }, pairChart(measures, draw),
    plainTable([...measures.map(({ name }) => ({ name: labelOf(name), isNumber: true })), { name: "Configuration" }],
      front.slice(0, mostListed).map((row) =>
        [...measures.map(({ values }) => formatNumber(values[row])),
          [html("code", {}, configOf(problem, row)), problem.provisional.includes(row) && [" ", tag("provisional", "warn")]]])));
}

function failuresSection(problem) {
  const { failures } = problem;
  if (failures.length === 0) return null;
  const counts = new Map();
  for (const { status, rows } of failures) counts.set(status, (counts.get(status) ?? 0) + rows.length);
  const note = `${[...counts].map(([status, count]) => `${formatCount(count)} ${status}`).join(", ")}. ` +
    `${failures.length > mostListed ? `These are the ${mostListed} most frequent of ${failures.length} causes. ` : ""}` +
    "The table below has each one's own log.";
  return card({ id: "failures", title: "Failures by cause", note, isWide: true },
    failures.slice(0, mostListed).map(({ status, headline, rows }) => html("details", {},
      html("summary", {}, statusTag(status), html("b", {}, formatCount(rows.length)), headline),
      html("p", {}, html("code", {}, configOf(problem, rows[0])),
        rows.length > 1 && html("span", { class: "muted" }, ` and ${formatCount(rows.length - 1)} more`)),
      html("pre", {}, report.logs[problem.log[rows[0]]] ?? "It left no message."))));
}

function problemCards(problem) {
  const goal = goalOf(problem);
  return [winnerSection, sharesSection, progressSection, distributionSection, importanceSection, heatSection,
    effectsSection, paretoSection, failuresSection, resultsSection].map((section) => section(problem, goal));
}
