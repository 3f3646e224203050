// A run's charts. Each function gives the figures that apply to the data, or none.

/** How many days the closer views show. */
const CLOSE_DAYS = 50;
const DAY = { label: "Day", whole: true };
const LOG_DAY = { ...DAY, type: "log" };
const SHARE = { say: percent };
const TOTAL_COST = { label: `Total cost, ${totalUnit.name}` };

const days = summary.sweep ? [] : rowsOf(tables.days);
const replications = summary.learning?.replications;
const drawNote = replications > 1 ? ` Means of ${replications} replications.` : summary.learning?.random ? " One random draw." : "";
const daily = (label, column, style, factor) => ({ label, points: pointsOf(days, "day", column, factor), ...style });

/** The stretches of days that a reader can choose from. Flows that oscillate open on the last, day by day. */
const dayViews = new Map([
  ["All days", () => true],
  [`First ${CLOSE_DAYS} days`, (day) => day <= CLOSE_DAYS],
  [`Last ${CLOSE_DAYS} days`, (day) => day > lastDay - CLOSE_DAYS],
]);
const dayChoices = lastDay <= 3 * CLOSE_DAYS ? [] : [summary.learning.oscillates ? [...dayViews.keys()].reverse() : [...dayViews.keys()]];
const within = (view = "All days", series) => series.map((one) => ({ ...one, points: one.points.filter((point) => dayViews.get(view)(point.x)) }));

/** Puts some marks behind a chart's own, with their key. */
function withBackdrop(options, marks, key) {
  return marks.length === 0 ? options : { ...options, marks: [...marks, ...options.marks], keys: [...options.keys, key] };
}

function withEventDays(options, view = "All days") {
  const changes = (summary.learning?.phases ?? []).slice(1).map((phase) => phase.first_day).filter(dayViews.get(view));
  const marks = changes.length > 0 ? [Plot.ruleX(changes, { stroke: SIGN_COLOUR, strokeOpacity: 0.5 })] : [];
  return withBackdrop(options, marks, { label: "An event begins or ends", colour: `${SIGN_COLOUR}80`, width: 1 });
}

function costByDay() {
  const cost = (label, column, style) => daily(label, column, style, totalUnit.factor);
  const all = [
    ...(isControlled ? [cost("Without control", "none_total_cost", nthStyle(1))] : []),
    cost(isControlled ? "With control" : "Learning drivers", "total_cost", nthStyle(0)),
    cost("Selfish equilibrium", "equilibrium_cost", EQUILIBRIUM_STYLE),
    cost(summary.optimum?.best_found ? "Best routing found" : "Optimum", "optimum_cost", OPTIMUM_STYLE),
  ];
  const build = ([view], width) => {
    // A start from free flow can cost many times the equilibrium, which would flatten all the rest.
    const series = within(view, all);
    const points = series.flatMap((one) => one.points);
    const [[least, most], end] = [d3.extent(points, (point) => point.y), d3.max(points, (point) => point.x)];
    const top = least + 3 * (d3.max(points.filter((point) => point.x > end / 10), (point) => point.y) - least);
    const isCut = top > least * 1.001 && most - least > 2 * (top - least);
    const y = isCut ? { label: `${TOTAL_COST.label}; the first days reach ${amount(most)}`, domain: [least, top] } : TOTAL_COST;
    return { ...withEventDays(curves(series, DAY, y, width), view), clip: isCut };
  };
  return lineFigure("cost", "Cost by day", `All trips together.${drawNote}`, all, DAY, TOTAL_COST).map((figure) => ({ ...figure, choices: dayChoices, build }));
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
  // Under control, routed trips take detours on purpose and the potential does not tend to its least.
  const columns = isControlled ? [["selfish_gap", "Relative gap of the uncontrolled drivers"]] : [
    ["relative_gap", "Relative gap"], ["potential_gap", "Potential gap"], ["bregman_distance", "Bregman distance"], ["average_gap", "Gap of the mean flows so far"],
  ];
  const gaps = columns.flatMap(([column, label], at) => [daily(label, column, nthStyle(at)), ...slopeGuide(column, label, PALETTE[at])]);
  const note = `At zero, no ${isControlled ? "uncontrolled " : ""}driver gains by changing route.${drawNote}`;
  return lineFigure("gap", "Distance from equilibrium", note, gaps, LOG_DAY, { label: "Gap", type: "log" });
}

function regretFigure() {
  const regrets = Object.keys(tables.days ?? {}).filter((name) => /^regret_\d+$/.test(name))
    .map((column, at) => daily(`Population ${at + 1}`, column, nthStyle(at)));
  const note = `Cost above the best fixed route in hindsight, where positive.${drawNote}`;
  return lineFigure("regret", "Regret", note, regrets, LOG_DAY, { label: "Regret", type: "log" });
}

function routeChoices() {
  const hasPopulations = data.followed.some((pair) => pair.population > 1);
  const nameOf = ({ population, origin, destination, departure_s }) =>
    `${origin} → ${destination}${departure_s == null ? "" : `, leaving from ${clock(departure_s)}`}${hasPopulations ? `, population ${population}` : ""}`;
  const pairs = new Map(data.followed.map((pair) => [nameOf(pair), pair.routes]));
  const described = (name) => describeRoutes(data.atlas, pairs.get(name).map((route) => route.links));
  const build = (column, y) => ([name, view], width) => {
    // A line breaks where its route was closed, forgotten or not followed.
    const pointsAlong = (route) => route.days.flatMap((x, at) => [...(x - route.days[at - 1] > 1 ? [{ x, y: NaN }] : []), { x, y: route[column][at] }]);
    const series = described(name).map((key, at) => ({ ...key, points: pointsAlong(pairs.get(name)[at]) }));
    return withEventDays(curves(within(view, series), DAY, y, width), view);
  };
  const common = {
    choices: [[...pairs.keys()], ...dayChoices],
    action: showRoutesOnMap && { label: "Show on the map", run: ([name]) => showRoutesOnMap(`Routes of ${name}`, described(name)) },
  };
  const first = replications > 1 ? " The first replication." : drawNote;
  return pairs.size === 0 ? [] : [
    { id: "shares", title: "Route shares", note: `How a busy pair's uncontrolled drivers split over its most used routes.${first}`, ...common, build: build("shares", { label: "Share", zero: true, ...SHARE }) },
    { id: "losses", title: "Route losses", note: `What they saw of each route, in the unit that they learn from.${first}`, ...common, build: build("losses", { label: "Loss" }) },
  ];
}

/** Bars of each class of trips' shares, over a table's ranges. */
function distribution(id, title, note, table, axis, nameOf) {
  const ranges = rowsOf(table);
  const keys = [["controlled", "Routed trips"], ["selfish", "Other trips"]]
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
  if (!isControlled) return [];
  const size = (ends) => {
    const [near, far] = d3.sort(ends.map((end) => Math.abs(end ?? Infinity)));
    if (far === Infinity) return `over ${percent(near)}`;
    return near < 1e-3 ? `up to ${percent(far)}` : `${amount(100 * near)} to ${percent(far)}`;
  };
  const detour = ({ from, to }) => (from == null ? "no detour" : size([from, to]));
  const change = ({ from, to }) => (from < 0 && to > 0 ? "no change" : `${to != null && to < 0 ? "gain" : "lose"} ${size([from, to])}`);
  return [
    ...distribution("changes", "Winners and losers", `Each trip's cost ${summary.events ? "over the days" : "on the last day"}, against no control.`, tables.changes, "Share of the class's trips", change),
    ...distribution("detours", "Detours", "A routed trip's cost above its pair's best route, on the last day.", tables.detours, "Share of routed trips", detour),
  ];
}

function timeOfDay() {
  const when = summary.learning ? ` Day ${lastDay}${replications > 1 ? " of the first replication" : ""}.` : "";
  return [...byPeriod(tables.settled_periods, "-settled", ", once settled", ""), ...byPeriod(tables.periods, "", "", when)];
}

function byPeriod(table, idEnding, titleEnding, when) {
  const all = rowsOf(table);
  const isBusy = (row) => ["departed", "arrived", "queue", "none_departed", "none_arrived", "none_queue"].some((column) => row[column] > 0);
  const rows = all.slice(Math.max(0, all.findIndex(isBusy) - 1), all.findLastIndex(isBusy) + 2);
  if (rows.length === 0) return [];
  const [start, end] = d3.extent(rows, (row) => row.start_s);
  const step = [10, 30, 60, 300, 600, 900, 1800, 3600, 7200, 21600].find((step) => (end - start) / step <= 6) ?? 3600 * Math.ceil((end - start) / 21600);
  const time = { label: "Time of day", say: clock, ticks: d3.range(Math.ceil(start / step) * step, end + 1, step) };
  const spans = d3.rollup(disruptionsAt({ day: lastDay }).filter(({ seconds }) => seconds?.[0] < end && seconds[1] > start), ([one]) => one.seconds, (one) => String(one.seconds));
  const shade = (span) => Plot.rectX([span], { x1: ([from]) => Math.max(from, start), x2: ([, to]) => Math.min(to, end), fill: SIGN_COLOUR, fillOpacity: 0.1 });
  const figure = (id, title, note, columns) => {
    const series = columns.map(([column, label, style]) => ({ label, points: pointsOf(rows, "start_s", column), ...style }))
      .filter(({ points }, at) => at === 0 || points.some((point) => point.y >= LEAST_QUEUE));
    const build = (_, width) => withBackdrop(curves(series, time, { label: "Vehicles", zero: true }, width), [...spans.values()].map(shade), { label: "An incident", colour: `${SIGN_COLOUR}22`, width: 10 });
    return { id: id + idEnding, title: title + titleEnding, note: note + when, build };
  };
  const uncontrolled = { ...nthStyle(1), dash: "6 3" };
  return [
    figure("queues", "Queues over time", "The mean number of vehicles that are queuing, in each period.",
      [["queue", "Queuing", nthStyle(0)], ["origin_queue", "Of those, waiting to set out", nthStyle(3)], ["none_queue", "Queuing without control", uncontrolled]]),
    figure("movements", "Departures and arrivals", "Vehicles in each period.",
      [["departed", "Departed", nthStyle(2)], ["none_departed", "Departed without control", { ...nthStyle(3), dash: "6 3" }],
        ["arrived", "Arrived", nthStyle(0)], ["none_arrived", "Arrived without control", uncontrolled]]),
  ];
}

function playersPotential() {
  const series = (label, column, style) => ({ label, points: pointsOf(rowsOf(tables.potential), "time", column), ...style });
  const both = [series("Potential", "potential", nthStyle(0)), series("Best possible", "best_potential", OPTIMUM_STYLE)];
  return lineFigure("potential", "Potential over time", "It tends to rise as players move to better routes. One random draw.", both, { label: "Time" }, { label: "Potential" });
}

function fittedRates() {
  const players = d3.group(rowsOf(tables.rates), (row) => row.player);
  const build = ([player], width) => {
    const [estimates, fitted] = ["rate", "fitted_rate"].map((column) => pointsOf(players.get(player), "day", column));
    const series = [{ label: "One day's estimate", points: estimates, colour: PALETTE[0], dots: "only" }, { label: "Fitted rate", points: fitted, ...nthStyle(1) }];
    return curves(series, DAY, { label: "Learning rate", zero: true }, width);
  };
  const cut = Object.keys(summary.fit ?? {}).length > players.size ? ` The first ${players.size} players can be chosen.` : "";
  const note = `Each dot is the rate that best explains one day's move, over the first 1,000 days at most.${cut}`;
  return players.size > 0 ? [{ id: "rates", title: "Fitted rates", note, choices: [[...players.keys()]], build }] : [];
}
