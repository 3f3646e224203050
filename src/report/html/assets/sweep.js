// A sweep's charts.

/** The most curves that have a style of their own. */
const CURVE_LIMIT = PALETTE.length * DASHES.length;

function sweepFigures() {
  if (!summary.sweep) return [];
  const [runs, { keys }] = [rowsOf(tables.sweep), summary.sweep];
  const isNumeric = (key) => runs.every((run) => Number.isFinite(Number(run[key])));
  const along = keys.includes("control.share") ? "control.share" : keys.findLast(isNumeric);
  const nameOf = (run, names) => names.map((key) => (/\.(policy|rule)$/.test(key) ? run[key] : `${key.replace(/^(control|players)\./, "")} ${run[key]}`)).join(", ") || "All runs";
  const routesNone = (run) => ["tolls", "none"].includes(data.policies[run.run - 1]);
  /** A run's number and keys, with the share that it used in place of the one that it was given. */
  const numbered = (run, share = "mean_share") => {
    const [others, used] = [keys.filter((key) => key !== "control.share"), runs[run.run - 1][share]];
    return [`Run ${run.run}`, others.length > 0 && `: ${nameOf(run, others)}`, used > 0 && !routesNone(run) && ` at ${percent(used)}`].filter(Boolean).join("");
  };
  const cut = (count) => (count > CURVE_LIMIT ? ` Only the first ${CURVE_LIMIT} of ${count} are drawn.` : "");
  const groups = [...d3.group(runs, (run) => nameOf(run, keys.filter((key) => key !== along)))];

  /** A curve for each group of runs. Along the share, each run stands at the share that it used. */
  function alongKey({ column, share, factor }, y, width) {
    const [least, most] = d3.extent(runs, (run) => Number(run[along]));
    const isShare = along === "control.share";
    const x = isShare ? { label: "Share of trips routed", ...SHARE } : { label: along, type: least > 0 && most >= 100 * least ? "log" : "linear" };
    const series = groups.slice(0, CURVE_LIMIT).map(([label, rows], at) => {
      const placed = rows.map((run) => ({ ...run, x: isShare ? run[share] : Number(run[along]) }));
      const points = d3.sort(pointsOf(placed, "x", column, factor), (point) => point.x);
      if (!isShare || !routesNone(rows[0])) return { label, points, dots: true, ...nthStyle(at) };
      const level = d3.extent([least, most, ...runs.map((run) => run[share] || null)]).map((x) => ({ ...points[0], x }));
      return { label: `${label}, which routes no trips`, points: level, ...nthStyle(at), dash: "6 3" };
    });
    return curves(series, x, y, width);
  }

  /** A row for each run, where no key is a number. */
  function byRun({ column, share, factor }, { say, zero, ...axis }, width) {
    const shown = runs.slice(0, CURVE_LIMIT);
    const points = pointsOf(shown, "run", column, factor).map((point, at) => ({ ...point, name: numbered(shown[at], share) })).filter((point) => point.y != null);
    return {
      keys: points.some(hasWidth) ? [INTERVAL_KEY] : [],
      height: 60 + 30 * points.length, marginTop: 10, marginLeft: Math.min(width / 2, 20 + 7 * d3.max(points, (point) => point.name.length)),
      x: { ...axis, zero, tickFormat: say, ticks: 4, grid: true, inset: 10 },
      y: { label: null, domain: points.map((point) => point.name) },
      marks: [
        Plot.ruleY(points, { y: "name", x1: "low", x2: "high", stroke: PALETTE[0], strokeOpacity: 0.35, strokeWidth: 7 }),
        Plot.dot(points, { y: "name", x: "y", fill: PALETTE[0], r: 3.5, title: (point) => (say ?? amount)(point.y), tip: true }),
      ],
    };
  }

  /** One figure, with a choice of those `measures` that the runs have. */
  function figure(id, title, note, share, measures) {
    const known = new Map(measures.filter(([column]) => runs.some((run) => run[column] != null)).map((measure) => [measure[1].label, measure]));
    const build = ([label = [...known.keys()][0]], width) => {
      const [column, axis, factor] = known.get(label);
      return (along ? alongKey : byRun)({ column, share, factor }, axis, width);
    };
    return known.size > 0 ? [{ id, title, note: note + cut(groups.length), choices: known.size > 1 ? [[...known.keys()]] : [], build }] : [];
  }

  const { name, factor } = data.units.change;
  const saved = (column) => [column, { label: `Saved against no control, ${name} a trip`, zero: true }, factor];
  const recovered = (column) => [column, { label: "From the equilibrium (0%) to the optimum (100%)", zero: true, ...SHARE }];
  const daysByRun = [...d3.group(rowsOf(tables.days), (row) => row.run).values()];
  const daily = (columnOf, scale) => daysByRun.map((rows, at) => ({ label: numbered(rows[0]), points: pointsOf(rows, "day", columnOf(rows), scale), ...nthStyle(at) }));
  const gapColumn = (rows) => (rows.some((row) => row.selfish_gap != null) ? "selfish_gap" : "relative_gap");
  const eachRun = `The first replication of each run.${cut(runs.length)}`;
  const inputRanges = figure("uncertain", "How sure the settled benefit is", "The median over draws of the inputs, each within its stated range.", "settled_share",
    [saved("range_cost_saved_settled"), ["range_vehicle_hours_saved_settled", { label: "Saved against no control, vehicle-hours a day", zero: true }]]);
  const asPercentiles = ({ keys: own, ...options }) => ({ ...options, keys: own.map((key) => (key === INTERVAL_KEY ? { ...key, label: "5th to 95th percentile of the draws" } : key)) });
  const benefits = [
    ...inputRanges.map((one) => ({ ...one, build: (...given) => asPercentiles(one.build(...given)) })),
    ...figure("settled", "Benefit once settled", "After the other drivers have adjusted fully. Below zero, the policy does harm.", "settled_share", [saved("cost_saved_settled"), recovered("gap_closed_settled")]),
    ...figure("benefit", "Benefit over the run", "While the other drivers are still adjusting.", "mean_share", [saved("cost_saved"), recovered("gap_closed")]),
  ];
  return [
    ...(runs.some((run) => run.cost_saved || run.cost_saved_settled) ? benefits : []),
    ...lineFigure("gap", "Distance from equilibrium", `The uncontrolled drivers' relative gap. ${eachRun}`, daily(gapColumn), LOG_DAY, { label: "Gap", type: "log" }),
    ...figure("mean-potential", "Mean potential", "It is greatest at an equilibrium.", "mean_share", [["mean_potential", { label: "Potential" }]]),
    ...figure("mean-cost", "Mean daily cost", "All trips together.", "mean_share", [["mean_total_cost", TOTAL_COST, totalUnit.factor]]),
    ...lineFigure("cost", "Cost by day", eachRun, daily(() => "total_cost", totalUnit.factor), DAY, TOTAL_COST),
  ];
}
