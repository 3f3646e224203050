// A chart with its title and legend, and saving as SVG. A legend's key is {label, colour, dash, width}.

function drawKey(parent, { colour, dash, width = 2.5 }) {
  parent.append("line").attr("x2", 20).attr("y1", 6).attr("y2", 6)
    .attr("stroke", colour).attr("stroke-width", width).attr("stroke-dasharray", dash);
}

function legendItems(keys) {
  return keys.map((key) => {
    const sample = d3.create("svg").attr("width", 20).attr("height", 12).call(drawKey, key);
    return element("span", {}, sample.node(), key.label);
  });
}

/** Downloads a drawing with its title and legend, dark on white whatever the page's theme. */
function saveSvg(title, drawing, keys) {
  const [width, height] = ["width", "height"].map((side) => Number(drawing.getAttribute(side)));
  const svg = d3.create("svg").attr("font-family", "sans-serif").attr("font-size", 12).attr("color", "#000");
  svg.append("rect").attr("width", "100%").attr("height", "100%").attr("fill", "#fff");
  svg.append("text").attr("x", 4).attr("y", 18).attr("font-size", 14).attr("font-weight", 600).text(title);
  svg.append("g").attr("transform", "translate(0,28)").append(() => drawing.cloneNode(true));
  let [x, y] = [4, height + 36];
  for (const key of keys) {
    const room = 40 + 6.5 * key.label.length;
    if (x > 4 && x + room > width) [x, y] = [4, y + 18];
    const item = svg.append("g").attr("transform", `translate(${x},${y})`).call(drawKey, key);
    item.append("text").attr("x", 25).attr("y", 10).text(key.label);
    x += room;
  }
  svg.attr("width", width).attr("height", y + 20).attr("viewBox", [0, 0, width, y + 20]);
  const file = new Blob([new XMLSerializer().serializeToString(svg.node())], { type: "image/svg+xml" });
  const link = element("a", { href: URL.createObjectURL(file) });
  link.download = `${title.toLowerCase().replace(/\W+/g, "-")}.svg`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * Adds a chart to `parent`. `build(choice, width)` gives Plot's options and the legend's `keys`;
 * with several `choices`, the reader picks one.
 */
function addFigure(parent, { id, title, note, choices = [], build }) {
  const [legend, plot] = ["legend", "plot"].map((className) => element("div", { className }));
  const options = choices.map((choice) => element("option", { value: choice }, choice));
  const picker = element("select", { ariaLabel: title, hidden: choices.length === 0 }, ...options);
  const save = element("button", { className: "save" }, "SVG");
  save.ariaLabel = `Save “${title}” as SVG`;
  const caption = element("figcaption", {}, element("h3", {}, title), save);
  parent.append(element("figure", { id }, caption, element("p", { className: "note" }, note), picker, plot, legend));
  const draw = () => {
    const width = plot.clientWidth || 640;
    const { keys = [], ...options } = build(picker.value, width);
    const margins = { marginLeft: 64, marginRight: 18, marginTop: 28, marginBottom: 42 };
    const svg = Plot.plot({
      width, height: 290, ...margins, style: { fontSize: "12px" }, ariaLabel: title, ...options,
      x: { labelAnchor: "center", labelArrow: false, ...options.x },
      y: { grid: true, labelArrow: false, ...options.y },
    });
    plot.replaceChildren(svg);
    legend.replaceChildren(...legendItems(keys));
    save.onclick = () => saveSvg(title, svg, keys);
  };
  picker.onchange = draw;
  onWidth(plot, draw);
  return draw;
}

/** Plot's options for curves: keys with `points` of {x, y, low, high}, and `dots` or `curve` if wanted. */
function curves(series, x, y) {
  const fits = (axis, value) => Number.isFinite(value) && (axis.type !== "log" || value > 0);
  const keys = series
    .map((one) => ({ ...one, points: one.points.filter((point) => fits(x, point.x) && fits(y, point.y)) }))
    .filter((one) => one.points.length > 0);
  const all = keys.flatMap((one) => one.points.map((point) => ({ ...point, label: one.label })));
  const marks = keys.flatMap(({ points, colour, dash, width = 1.8, dots, curve }) => [
    // A band that reaches zero has no place on a log axis, so it stops at a tenth of its curve.
    points.some((point) => point.low != null)
      ? Plot.areaY(points, { x: "x", y1: (p) => (y.type === "log" ? Math.max(p.low, p.y / 10) : p.low), y2: "high", fill: colour, fillOpacity: 0.18, clip: true })
      : null,
    dots === "only" ? null : Plot.line(points, { x: "x", y: "y", stroke: colour, strokeWidth: width, strokeDasharray: dash, curve }),
    dots || points.length === 1 ? Plot.dot(points, { x: "x", y: "y", fill: colour, r: 2.8 }) : null,
  ]);
  const title = (point) => `${point.label}\n${x.label}: ${(x.say ?? amount)(point.x)}\n${(y.say ?? amount)(point.y)}`;
  marks.push(Plot.tip(all, Plot.pointer({ x: "x", y: "y", title })));
  return { keys: keys.filter((key) => key.dots !== "only"), marks, x: ticked(x, all, "x"), y: ticked(y, all, "y") };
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
  return rows.map((row) => ({ x: row[x], y: read(row, `${y}_mean`) ?? read(row, y), low: read(row, `${y}_low`), high: read(row, `${y}_high`) }));
}
