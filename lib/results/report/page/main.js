"use strict";
// The page: an overview if there are several problems, then the chosen one.

const distinct = (items) => [...new Set(items)];
const variableOf = (problem, name) => problem.variables.find((pair) => pair[0] === name)?.[1] ?? "";

/** The names of the variables that differ among `problems`, the one with most values first. */
function sweptNames(problems) {
  const countOf = (name) => distinct(problems.map((problem) => variableOf(problem, name))).length;
  return distinct(problems.flatMap((problem) => problem.variables.map(([name]) => name)))
    .filter((name) => countOf(name) > 1).sort((a, b) => countOf(b) - countOf(a));
}

/** The winners of one campaign along one variable, with a line for each device and value of the others. */
function sweepChart(problems, swept, name) {
  const objective = problems[0].objectives[0].name;
  const placeOf = (problem) => (name === undefined ? problem.device : variableOf(problem, name));
  const hasDevices = name !== undefined && distinct(problems.map((problem) => problem.device)).length > 1;
  const seriesOf = (problem) => [hasDevices && problem.device,
    formatPairs(problem.variables.filter(([other]) => other !== name && swept.includes(other)))].filter(Boolean).join(", ");
  const places = distinct(problems.map(placeOf)).sort((a, b) => a - b || a.localeCompare(b, "en", { numeric: true }));
  const series = distinct(problems.map(seriesOf));
  const toneOf = (index) => ({ "--tone": seriesColour(index) });
  const scores = problems.map((problem) => problem.winner.score);
  const y = numberAxis(scores, { label: `best ${labelOf(objective)}` });
  return [
    chart({ x: nameAxis(places, name ?? "device"), y, height: 240, title: "Across the sweep" }, (area) =>
      series.map((label, index) => {
        const points = problems.filter((problem) => seriesOf(problem) === label)
          .map((problem) => ({ problem, x: area.x(places.indexOf(placeOf(problem))), y: area.y(problem.winner.score) }))
          .sort((a, b) => a.x - b.x);
        return svg("g", { style: toneOf(index) },
          name !== undefined && svg("polyline", { class: "curve", points: points.map((point) => `${point.x},${point.y}`).join(" ") }),
          points.map(({ problem, ...point }) => dot(point.x, point.y,
            `${formatNumber(problem.winner.score)}\n${formatPairs(problem.winner.config)}`, { class: "mark", r: 4 })));
      })),
    series.length > 1 && html("div", { class: "legend" },
      series.slice(0, 24).map((label, index) => html("span", {}, html("i", { style: toneOf(index) }), label)))];
}

function sweepSection(campaign) {
  const scored = report.problems.filter((problem) => problem.campaign === campaign && Number.isFinite(problem.winner?.score));
  const problems = scored.filter((problem) => problem.objectives[0].name === scored[0].objectives[0].name);
  if (problems.length < 2) return null;
  const swept = sweptNames(problems);
  const holder = html("div", {}, sweepChart(problems, swept, swept[0]));
  const choose = (index) => holder.replaceChildren(html("div", {}, sweepChart(problems, swept, swept[index])));
  return card({ id: false, title: `${campaign} across the sweep`, note: "Each point is the winner of its own search.", isWide: true },
    swept.length > 1 && html("div", { class: "controls" }, "Along", chooser("Along", swept, 0, choose)), holder);
}

function overviewSection(onChoose) {
  const columns = [{ name: "Campaign" }, { name: "Variables" }, { name: "Device" }, { name: "Results", isNumber: true },
    { name: "Best time", isNumber: true }, { name: "Winner" }];
  return card({ id: "overview", title: "Winners", note: "Choose one to see its search below.", isWide: true },
    plainTable(columns, report.problems.map((problem, index) => [
      html("button", { onclick: () => onChoose(index) }, problem.campaign),
      formatPairs(problem.variables), problem.device, formatCount(problem.status.length),
      problem.winner && formatTime(problem.winner.time),
      problem.winner ? [html("code", {}, formatPairs(withoutFixed(problem, problem.winner.config))),
        problem.winner.provisional && [" ", tag("provisional", "warn")]] : tag("none", "bad")])));
}

function buildPage() {
  const campaigns = distinct(report.problems.map((problem) => problem.campaign));
  const isSeveral = report.problems.length > 1;
  const detail = html("main");

  function showProblem(index) {
    const problem = report.problems[index];
    const facts = [formatPairs(problem.variables), problem.device, problem.driver && `driver ${problem.driver}`];
    detail.replaceChildren(
      html("header", {}, html("h1", {}, problem.campaign), html("div", { class: "muted" }, facts.filter(Boolean).join(" · "))),
      html("div", { class: "cards" }, problemCards(problem)));
    document.querySelectorAll("#overview tbody tr").forEach((row, i) => row.classList.toggle("chosen", i === index));
  }

  function choose(index) {
    showProblem(index);
    detail.scrollIntoView({ behavior: "smooth" });
  }

  document.title = `${campaigns.join(", ")} · Hone report`;
  fill(document.body, {}, [
    html("div", { class: "brand" }, "Hone report"),
    isSeveral && html("header", {}, html("h1", {}, `${formatCount(report.problems.length)} searches`)),
    isSeveral && html("div", { class: "cards" }, overviewSection(choose), campaigns.map(sweepSection)),
    detail,
    html("footer", {}, `Written by Hone ${report.version}.`)]);
  showProblem(0);
}

buildPage();
