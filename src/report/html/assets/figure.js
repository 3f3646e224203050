// A chart with its title and legend, and saving as SVG. A legend's key is {label, colour, dash, width},
// or {label, colour, sign} for a sign on the map.

function drawKey(parent, { colour, dash, width = 2.5, sign }) {
  if (sign) return parent.append("text").attr("x", 10).attr("y", 11).attr("text-anchor", "middle").attr("font-weight", 700).attr("fill", colour).text(sign);
  parent.append("line").attr("x2", 20).attr("y1", 6).attr("y2", 6)
    .attr("stroke", colour).attr("stroke-width", width).attr("stroke-dasharray", dash);
}

function legendItems(keys) {
  return keys.map((key) => {
    const sample = d3.create("svg").attr("width", 20).attr("height", 12).call(drawKey, key);
    return element("span", {}, sample.node(), key.label);
  });
}

/**
 * Downloads a drawing with its title and legend, dark on white whatever the page's theme. `choices`
 * say which day, time or pair it shows.
 */
function saveSvg(title, choices, drawing, keys) {
  const [width, height] = ["width", "height"].map((side) => Number(drawing.getAttribute(side)));
  const svg = d3.create("svg").attr("font-family", "sans-serif").attr("font-size", 12).attr("color", "#000");
  svg.append("rect").attr("width", "100%").attr("height", "100%").attr("fill", "#fff");
  svg.append("text").attr("x", 4).attr("y", 18).attr("font-size", 14).attr("font-weight", 600).text(title);
  const lines = [...choices, data.is_synthetic && "The demand is synthetic: the trips are made up."].filter(Boolean);
  lines.forEach((line, at) => svg.append("text").attr("x", 4).attr("y", 36 + 16 * at).text(line));
  const top = 28 + 16 * lines.length;
  svg.append("g").attr("transform", `translate(0,${top})`).append(() => drawing.cloneNode(true)).selectAll("[aria-label=tip]").remove();
  let [x, y] = [4, top + height + 8];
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
  link.download = `${title.toLowerCase().match(/\w+/g).join("-")}.svg`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/**
 * Adds a chart to `parent`. The reader picks one from each list of `choices`, and `build(picked, width)`
 * gives Plot's options and the legend's `keys`. An `action` is a button, {label, run(picked)}.
 */
function addFigure(parent, { id, title, note, choices = [], action, build }) {
  const [legend, plot] = ["legend", "plot"].map((className) => element("div", { className }));
  const pickers = choices.map((list) => element("select", { ariaLabel: title }, ...list.map((value) => element("option", { value }, value))));
  const picked = () => pickers.map((picker) => picker.value);
  const button = action && element("button", { className: "action", onclick: () => action.run(picked()) }, action.label);
  const save = element("button", { className: "save", ariaLabel: `Save “${title}” as SVG` }, "SVG");
  const caption = element("figcaption", {}, element("h3", {}, title), save);
  const controls = element("div", { className: "controls" }, ...pickers, button);
  parent.append(element("figure", { id }, caption, element("p", { className: "note" }, note), controls, plot, legend));
  const draw = () => {
    const width = plot.clientWidth || 640;
    const { keys = [], ...options } = build(picked(), width);
    const margins = { marginLeft: 64, marginRight: 18, marginTop: 28, marginBottom: 42 };
    const svg = Plot.plot({
      width, height: 290, ...margins, style: { fontSize: "12px" }, ariaLabel: title, ...options,
      x: { labelAnchor: "center", labelArrow: false, ...options.x },
      y: { grid: true, labelArrow: false, ...options.y },
    });
    plot.replaceChildren(svg);
    legend.replaceChildren(...legendItems(keys));
    save.onclick = () => saveSvg(title, picked(), svg, keys);
  };
  pickers.forEach((picker) => (picker.onchange = draw));
  onResize(plot, draw);
}
