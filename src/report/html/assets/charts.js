// The report's charts. Each function gives the figures that apply to the data, or none.

const { summary, tables } = data;
const days = summary.sweep ? [] : rowsOf(tables.days);
const DAY = { label: "Day", whole: true };
const LOG_DAY = { ...DAY, type: "log" };
const SHARE = { say: percent };
const TOTAL_COST = { label: `Total cost, ${totalUnit.name}` };
const bandNote = tables.days?.total_cost_mean
  ? ` Means of ${summary.learning.replications} replications, with 95% bands.` : "";
const daily = (label, column, style) => ({ label, points: pointsOf(days, "day", column), ...style });

function costByDay() {
  const cost = (label, column, style) => ({ label, points: pointsOf(days, "day", column, totalUnit.factor), ...style });
  const bound = { width: 1.3, curve: "step-after" };
  const series = [
    cost("Without control", "none_total_cost", nthStyle(1)),
    cost(tables.days?.none_total_cost ? "With control" : "Learning drivers", "total_cost", nthStyle(0)),
    cost("Selfish equilibrium", "equilibrium_cost", { colour: "currentColor", dash: "6 3", ...bound }),
    cost("Optimum", "optimum_cost", { colour: PALETTE[2], dash: "2 3", ...bound }),
  ];
  // A start from free flow can cost many times the equilibrium, which would flatten all the rest.
  const points = series.flatMap((one) => one.points);
  const [least, most] = d3.extent(points, (point) => point.y);
  const top = least + 3 * (d3.max(points.filter((point) => point.x > days.at(-1).day / 10), (point) => point.y) - least);
  const isCut = top > least * 1.001 && most - least > 2 * (top - least);
  const note = `All trips together.${isCut ? ` The first days, at up to ${amount(most)}, are off the top.` : ""}${bandNote}`;
  const [figure] = lineFigure("cost", "Cost by day", note, series, DAY, isCut ? { ...TOTAL_COST, domain: [least, top] } : TOTAL_COST);
  return figure ? [{ ...figure, build: (_, width) => ({ ...figure.build(_, width), clip: isCut }) }] : [];
}

/** A line with the theory's slope, through the middle of a curve. */
function slopeGuide(column, label, colour) {
  const slope = summary.learning?.slopes?.[column]?.theoretical;
  const points = pointsOf(days, "day", column).filter((point) => point.y > 0);
  if (slope == null || points.length < 3) return [];
  const anchor = points.find((point) => point.x >= Math.sqrt(points.at(-1).x));
  const ends = [points[0], points.at(-1)].map(({ x }) => ({ x, y: anchor.y * (x / anchor.x) ** slope }));
  return [{ label: `${label}: theory's slope, ${amount(slope)}`, points: ends, colour, dash: "6 3", width: 1.2 }];
}

function gapFigure() {
  const columns = [["relative_gap", "Relative gap"], ["potential_gap", "Potential gap"], ["bregman_distance", "Bregman distance"]];
  // Under control the potential does not tend to its least, so only the gap says anything.
  const isControlled = Boolean(summary.control && tables.days?.none_total_cost);
  const shown = isControlled ? columns.slice(0, 1) : columns;
  const note = isControlled ? "Routed trips' detours count too, so this need not reach zero." : "At zero, no driver gains by changing route.";
  const gaps = shown.flatMap(([column, label], at) => [daily(label, column, nthStyle(at)), ...slopeGuide(column, label, PALETTE[at])]);
  return lineFigure("gap", "Distance from equilibrium", note + bandNote, gaps, LOG_DAY, { label: "Gap", type: "log" });
}

function regretFigure() {
  const regrets = Object.keys(tables.days ?? {}).filter((name) => /^regret_\d+$/.test(name))
    .map((column, at) => daily(`Population ${at + 1}`, column, nthStyle(at)));
  const note = `Cost above the best fixed route in hindsight, where positive.${bandNote}`;
  return lineFigure("regret", "Regret", note, regrets, LOG_DAY, { label: "Regret", type: "log" });
}

function routeChoices() {
  const players = d3.group(rowsOf(tables.choices), (row) => row.player);
  const build = (column, y) => ([player]) => {
    const routes = d3.sort(d3.group(players.get(player), (row) => row.route).values(), (rows) => -d3.sum(rows, (row) => row.share));
    const label = ({ route }, at) => (route.length <= 14 ? `Link${route.includes(" ") ? "s" : ""} ${route}` : `Route ${at + 1}`);
    const series = routes.slice(0, PALETTE.length).map((rows, at) => ({ label: label(rows[0], at), points: pointsOf(rows, "day", column), ...nthStyle(at) }));
    return curves(series, DAY, y);
  };
  const choices = [...players.keys()];
  const when = summary.events ? ", in the busiest period of departure" : "";
  const seen = summary.events ? "What each route cost them, in the network's unit." : "What they saw of each route, in the unit that they learn from.";
  return choices.length === 0 ? [] : [
    { id: "shares", title: "Route shares", note: `How a busy pair's selfish drivers split over its most used routes${when}.`, choices: [choices], build: build("share", { label: "Share", zero: true, ...SHARE }) },
    { id: "losses", title: "Route losses", note: seen, choices: [choices], build: build("loss", { label: "Loss" }) },
  ];
}

/** Bars of each class of trips' shares, over a table's ranges. */
function distribution(id, title, note, table, axis, nameOf) {
  const ranges = rowsOf(table);
  const keys = [["controlled", "Routed trips"], ["selfish", "Selfish trips"]]
    .map(([column, label], at) => ({ column, label, colour: PALETTE[at], width: 10, total: d3.sum(ranges, (range) => range[column]) }))
    .filter((key) => key.total > 0);
  const bars = keys.flatMap((key) => ranges.map((range) => ({ ...key, range: nameOf(range), share: range[key.column] / key.total })));
  const place = { fy: "range", y: "label", x: "share" };
  const build = () => ({
    keys, height: 320, marginLeft: 118, marginRight: 48, marginTop: 6,
    x: { label: axis, tickFormat: percent, ticks: 4, grid: true },
    y: { axis: null, grid: false, padding: 0.05 },
    fy: { label: null, domain: ranges.map(nameOf), padding: 0.15 },
    marks: [
      Plot.barX(bars, { ...place, fill: "colour", ariaLabel: (bar) => `${bar.label}, ${bar.range}: ${percent(bar.share)}` }),
      Plot.text(bars, { ...place, text: (bar) => (bar.share >= 5e-4 ? percent(bar.share) : ""), textAnchor: "start", dx: 4, fontSize: 11 }),
    ],
  });
  return keys.length > 0 ? [{ id, title, note, build }] : [];
}

function fairness() {
  const size = (ends) => {
    const [near, far] = d3.sort(ends.map((end) => Math.abs(end ?? Infinity)));
    if (far === Infinity) return `over ${percent(near)}`;
    return near < 1e-3 ? `up to ${percent(far)}` : `${amount(100 * near)} to ${percent(far)}`;
  };
  const detour = ({ from, to }) => (from == null ? "no detour" : size([from, to]));
  const change = ({ from, to }) => (from < 0 && to > 0 ? "no change" : `${to != null && to < 0 ? "gain" : "lose"} ${size([from, to])}`);
  return [
    ...distribution("changes", "Winners and losers", `Each ${summary.events ? "pair's mean time" : "trip's cost"} on the last day, against no control.`, tables.changes, "Share of the class's trips", change),
    ...distribution("detours", "Detours", "A routed trip's cost above its pair's best route, on the last day.", tables.detours, "Share of routed trips", detour),
  ];
}

function sweepFigures() {
  if (!summary.sweep) return [];
  const [runs, { keys }] = [rowsOf(tables.sweep), summary.sweep];
  const isNumeric = (key) => runs.every((run) => Number.isFinite(Number(run[key])));
  const along = keys.includes("control.share") ? "control.share" : keys.findLast(isNumeric) ?? "share";
  const nameOf = (run, names) => names.map((key) => (key === "control.policy" ? run[key] : `${key.replace(/^(control|players)\./, "")} ${run[key]}`)).join(", ") || "All runs";
  const groups = [...d3.group(runs, (run) => nameOf(run, keys.filter((key) => key !== along)))];
  const most = PALETTE.length * DASHES.length;
  const cut = (count) => (count > most ? ` Only the first ${most} of ${count} are drawn.` : "");
  const [least, greatest] = d3.extent(runs, (run) => Number(run[along]));
  const x = along === "control.share" || along === "share" ? { label: "Share of trips routed", ...SHARE }
    : { label: along, type: least > 0 && greatest >= 100 * least ? "log" : "linear" };
  const against = (id, title, note, column, y, factor = 1) => lineFigure(id, title, note + cut(groups.length), groups.slice(0, most).map(([label, rows], at) => {
    // The interval of the gap that is closed is given as one over no control.
    const band = (run, end) => run[`${column}_${end}`]
      ?? (column === "gap_closed" && run[`over_none_${end}`] != null ? run[`over_none_${end}`] + run.none_gap_closed : null);
    const points = rows.map((run) => ({ x: Number(run[along] ?? NaN), y: run[column] == null ? null : factor * run[column], low: band(run, "low"), high: band(run, "high") }));
    return { label, points: d3.sort(points, (point) => point.x), dots: true, ...nthStyle(at) };
  }), x, y);
  const recovered = { label: "Avoidable cost recovered", zero: true, ...SHARE };
  const byRun = [...d3.group(rowsOf(tables.days), (row) => row.run).values()]
    .map((rows, at) => ({ label: nameOf(rows[0], keys), points: pointsOf(rows, "day", "total_cost", totalUnit.factor), ...nthStyle(at) }));
  return [
    ...against("benefit", "Benefit over the days", "100% is the optimum, and 0% the selfish equilibrium.", "gap_closed", recovered),
    ...against("settled", "Benefit once settled", "After the selfish drivers have adjusted fully.", "gap_closed_settled", recovered),
    ...against("saved", "Time saved", "Against no control. Below zero, the policy does harm.", "seconds_saved", { label: "Seconds a trip", zero: true }),
    ...against("mean-potential", "Mean potential", "It is greatest at an equilibrium.", "mean_potential", { label: "Potential" }),
    ...against("mean-cost", "Mean daily cost", "All trips together.", "mean_total_cost", TOTAL_COST, totalUnit.factor),
    ...lineFigure("cost", "Cost by day", `A line for each run.${cut(runs.length)}`, byRun, DAY, TOTAL_COST),
  ];
}

function overTime() {
  const series = (table, x, columns) => columns.map(([column, label], at) => ({ label, points: pointsOf(rowsOf(table), x, column), ...nthStyle(at) }));
  const end = d3.max(tables.periods?.start_s ?? [0]);
  const start = d3.min(tables.periods?.start_s ?? [0]);
  const step = [10, 30, 60, 300, 600, 900, 1800, 3600, 7200, 21600].find((step) => (end - start) / step <= 6) ?? 3600 * Math.ceil((end - start) / 21600);
  const time = { label: "Time of day", say: clock, ticks: d3.range(Math.ceil(start / step) * step, end + 1, step) };
  const vehicles = { label: "Vehicles", zero: true };
  const potentials = series(tables.potential, "time", [["potential", "Potential"], ["best_potential", "Best possible"]]);
  Object.assign(potentials[1], { colour: PALETTE[2], dash: "2 3" });
  return [
    ...lineFigure("queues", "Queues over time", "The mean number of vehicles that are queuing, in each period.", series(tables.periods, "start_s", [["queue", "Queuing"]]), time, vehicles),
    ...lineFigure("movements", "Departures and arrivals", "Vehicles in each period.", series(tables.periods, "start_s", [["departed", "Departed"], ["arrived", "Arrived"]]), time, vehicles),
    ...lineFigure("potential", "Potential over time", "It tends to rise as players move to better routes.", potentials, { label: "Time" }, { label: "Potential" }),
  ];
}

function fittedRates() {
  const players = d3.group(rowsOf(tables.rates), (row) => row.player);
  const build = ([player]) => {
    const [estimates, fitted] = ["rate", "fitted_rate"].map((column) => pointsOf(players.get(player), "day", column));
    const series = [{ label: "One day's estimate", points: estimates, colour: PALETTE[0], dots: "only" }, { label: "Fitted rate", points: fitted, ...nthStyle(1) }];
    return curves(series, DAY, { label: "Learning rate", zero: true });
  };
  const cut = tables.players?.player?.length > players.size ? ` The first ${players.size} players can be chosen.` : "";
  const note = `Each dot is the rate that best explains one day's move.${cut}`;
  return players.size > 0 ? [{ id: "rates", title: "Fitted rates", note, choices: [[...players.keys()]], build }] : [];
}

const FIGURES = [overTime, costByDay, gapFigure, fairness, routeChoices, regretFigure, sweepFigures, fittedRates];
