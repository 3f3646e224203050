// Line charts. A series is a legend's key with `points` of {x, y, low, high}, and if wanted `dots`
// (true, or "only") and Plot's `curve`. A point whose `y` is NaN breaks the line.

const EQUILIBRIUM_STYLE = { colour: "currentColor", dash: "6 3", width: 1.3, curve: "step-after" };
const OPTIMUM_STYLE = { colour: PALETTE[2], dash: "2 3", width: 1.3, curve: "step-after" };
const INTERVAL_KEY = { label: "95% interval of each mean", colour: `${GREY}55`, width: 10 };
/** Points closer than this many pixels cannot be told apart. */
const CROWDED_PIXELS = 3;
/** A range spans at least this many points, so that a short cycle fits whole into each. */
const RANGE_POINTS = 12;

/** Whether a point has an interval that is more than rounding. */
const hasWidth = ({ y, low, high }) => high - low > 1e-7 * Math.abs(y);

/** Whether a curve turns so often that its line would fill the space between its extremes. */
function swings(points, pixelOf) {
  const isTurn = (point, at) => (point.y - points[at - 1]?.y) * (points[at + 1]?.y - point.y) < 0;
  const turns = points.filter(isTurn).map((point) => pixelOf(point.x));
  const [least, most] = d3.extent(points, (point) => point.y);
  return most - least > 1e-9 * Math.abs(most) && d3.sum(d3.pairs(turns), ([a, b]) => b - a < CROWDED_PIXELS) > 40;
}

/** The least and the most of each run of crowded points, as an outline to fill. */
function ranges(points, pixelOf) {
  const runs = [];
  points.forEach((point, at) => {
    const [run, pixel] = [runs.at(-1), pixelOf(point.x)];
    const isCrowded = run && pixel - pixelOf(points[at - 1].x) < CROWDED_PIXELS && !isNaN(point.y + run[0].y);
    const hasRoom = run && (run.length < RANGE_POINTS || pixel - pixelOf(run[0].x) < CROWDED_PIXELS || points.length - at < RANGE_POINTS);
    if (isCrowded && hasRoom) run.push(point);
    else runs.push([point]);
  });
  return runs.flatMap((run) => {
    const [y1, y2] = d3.extent(run, (point) => point.y);
    return [run[0], run.at(-1)].map(({ x }) => ({ x, y1, y2 }));
  });
}

/** Plot's options for some series, with the legend's `keys`. An axis may `say` its values, or be `whole`. */
function curves(series, x, y, width = 640) {
  const fits = (axis, value) => Number.isFinite(value) && (axis.type !== "log" || value > 0);
  const isDrawn = (point) => fits(x, point.x) && fits(y, point.y);
  const drawn = series
    .filter((one) => one.points.some(isDrawn))
    .map((one) => ({ ...one, points: one.points.filter((point) => isDrawn(point) || Number.isNaN(point.y)) }));
  const all = drawn.flatMap((one) => one.points.filter(isDrawn).map((point) => ({ ...point, label: one.label })));
  const pixelOf = (x.type === "log" ? d3.scaleLog : d3.scaleLinear)(d3.extent(all, (point) => point.x), [0, width - 80]);
  const hasInterval = ({ points }) => points.some(hasWidth);
  const isRange = ({ points, dots }) => !dots && swings(points, pixelOf);
  // An interval that reaches zero has no place on a log axis, so it stops at a tenth of its curve.
  const interval = { x: "x", y1: (p) => (y.type === "log" && p.low != null ? Math.max(p.low, p.y / 10) : p.low), y2: "high", clip: true };
  const marks = drawn.flatMap((one) => {
    const { points, colour, dash, width = 1.8, dots, curve } = one;
    return [
      hasInterval(one) && !dots && Plot.areaY(points, { ...interval, fill: colour, fillOpacity: 0.18 }),
      hasInterval(one) && dots && Plot.ruleX(points, { ...interval, stroke: colour, strokeOpacity: 0.35, strokeWidth: 7 }),
      isRange(one) && Plot.areaY(ranges(points, pixelOf), { x: "x", y1: "y1", y2: "y2", fill: colour, fillOpacity: 0.35, stroke: colour, strokeWidth: 0.8, className: "range" }),
      !isRange(one) && dots !== "only" && Plot.line(points, { x: "x", y: "y", stroke: colour, strokeWidth: width, strokeDasharray: dash, curve }),
      (dots || points.length === 1) && Plot.dot(points, { x: "x", y: "y", fill: colour, r: 2.8 }),
    ].filter(Boolean);
  });
  const [sayX, sayY] = [x.say ?? amount, y.say ?? amount];
  const title = (point) => [
    point.label,
    `${x.label}: ${point.isThinned ? "near " : ""}${sayX(point.x)}`,
    `${y.label}: ${sayY(point.y)}${hasWidth(point) ? ` (${sayY(point.low)} to ${sayY(point.high)})` : ""}`,
  ].join("\n");
  marks.push(Plot.tip(all, Plot.pointer({ x: "x", y: "y", title })));
  const keys = [
    ...drawn.filter((one) => one.dots !== "only").map((one) => (isRange(one) ? { ...one, label: `${one.label}: the range of its swings`, width: 8 } : one)),
    ...(drawn.some(hasInterval) ? [INTERVAL_KEY] : []),
  ];
  return { keys, marks, isEmpty: drawn.length === 0, x: ticked(x, all, "x"), y: ticked(y, all, "y") };
}

/** A figure of curves, or none if they have no points. */
function lineFigure(id, title, note, series, x, y) {
  return curves(series, x, y).isEmpty ? [] : [{ id, title, note, build: (_, width) => curves(series, x, y, width) }];
}

/** An axis with few ticks, in words that stay short and distinct. */
function ticked({ say, whole, ...axis }, points, side) {
  const [least, most] = d3.extent(points, (point) => point[side]);
  if (axis.type === "log") {
    // Less than one power of ten in height would make a small wobble look like a trend.
    if (side === "y") axis.domain = [10 ** Math.floor(Math.log10(least)), 10 ** Math.floor(Math.log10(most) + 1)];
    const powers = d3.ticks(...(axis.domain ?? [least, most]).map(Math.log10), 6).filter(Number.isInteger);
    const ticks = powers.length > 1 ? powers.map((power) => Number(`1e${power}`)) : d3.ticks(least, most, 5);
    return { ticks: whole ? ticks.filter(Number.isInteger) : ticks, tickFormat: (value) => d3.format(value < 1e-3 || value >= 1e6 ? "~e" : ",")(value), ...axis };
  }
  const margin = 0.01 * Math.abs(most);
  if (side === "y" && !axis.zero && most - least < margin / 100) axis.domain ??= [least - margin, most + margin];
  const ticks = whole ? d3.ticks(least, most, 6).filter(Number.isInteger) : 6;
  const tickFormat = say ?? (whole ? ",d" : most >= 1e6 ? "~s" : undefined);
  return { ticks, tickFormat, nice: side === "y", ...axis };
}

/** The points of a column, or of its mean and interval over replications where those exist. */
function pointsOf(rows, x, y, factor = 1) {
  const read = (row, column) => (row[column] == null ? null : factor * row[column]);
  return rows.map((row) => ({ x: row[x], y: read(row, `${y}_mean`) ?? read(row, y), low: read(row, `${y}_low`), high: read(row, `${y}_high`), isThinned: row.is_thinned }));
}
