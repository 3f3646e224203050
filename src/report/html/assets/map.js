// The map, which draws the layers of styles.js.

const darkScreen = matchMedia("screen and (prefers-color-scheme: dark)");
/** Nodes are named on maps with at most this many. */
const NAMED_NODE_LIMIT = 40;
/** Links show their direction on maps with at most this many. */
const ARROW_LINK_LIMIT = 30;
/** While a map of more links than this moves, its last picture is moved instead of redrawn. */
const LIVE_LINK_LIMIT = 1500;

const SIGNAL_KEY = { label: "Signal", colour: "#1a9850", sign: "○" };

const linkName = (atlas, link) => `Link ${atlas.ids[link] ?? link + 1}: ${atlas.ends[link].map((node) => atlas.nodes[node]).join(" → ")}`;

const nameRadius = (text) => Math.min(26, 7 + 2.6 * text.length);

function trace(path, lines) {
  lines.forEach((line) => line.forEach(([x, y], at) => (at ? path.lineTo(x, y) : path.moveTo(x, y))));
  return path;
}

class RoadMap {
  /** `describe(link)` gives the rows of a link's tip. Without geometry, only the note is shown. */
  constructor(atlas, describe) {
    Object.assign(this, { atlas, describe, view: d3.zoomIdentity, home: d3.zoomIdentity, marked: [] }, geometryOf(atlas));
    byId("map-note").textContent = this.note;
    if (!this.lines) {
      byId("map").hidden = true;
      byId("map-note").className = "caveat";
      return;
    }
    this.canvas = byId("map").querySelector("canvas");
    this.picture = element("canvas");
    this.listen();
    onResize(this.canvas, () => this.fit(), true);
  }

  listen() {
    const canvas = d3.select(this.canvas);
    // A plain wheel or one finger scrolls the page, until the map has been zoomed.
    const isForMap = (event) => !event.button && (event.ctrlKey || this.view.k > this.home.k
      || (event.type !== "wheel" && event.touches?.length !== 1));
    this.zoom = d3.zoom().scaleExtent([0.5, 2000]).filter(isForMap).on("zoom", ({ transform }) => this.move(transform));
    canvas.call(this.zoom).on("pointermove click", (event) => this.explain(event.buttons ? null : d3.pointer(event)));
    canvas.on("mouseleave", () => this.explain(null));
    byId("zoom-in").onclick = () => canvas.call(this.zoom.scaleBy, 2);
    byId("zoom-out").onclick = () => canvas.call(this.zoom.scaleBy, 0.5);
    byId("zoom-fit").onclick = () => canvas.call(this.zoom.transform, this.home);
    byId("save-map").onclick = () => this.save();
    darkScreen.addEventListener("change", () => this.draw());
    addEventListener("beforeprint", () => this.draw(false));
    addEventListener("afterprint", () => this.draw());
  }

  /** Scales the network to the canvas. */
  fit() {
    this.size = [this.canvas.clientWidth, this.canvas.clientHeight];
    const points = this.lines.flat();
    const [[west, east], [south, north]] = [0, 1].map((axis) => d3.extent(points, (point) => point[axis]));
    const scale = Math.min((this.size[0] - 110) / (east - west || 1), (this.size[1] - 50) / (north - south || 1));
    this.place = ([x, y]) => [
      this.size[0] / 2 - 15 + scale * (x - (west + east) / 2),
      this.size[1] / 2 - scale * (y - (south + north) / 2),
    ];
    this.placed = this.lines.map((line) => line.map(this.place));
    this.boxes = this.placed.map((line) => [0, 1].flatMap((axis) => d3.extent(line, (point) => point[axis])));
    for (const canvas of [this.canvas, this.picture]) {
      [canvas.width, canvas.height] = this.size.map((side) => Math.round(side * devicePixelRatio));
    }
    if (this.framed) this.frame(this.framed);
    this.draw();
  }

  /** The view in which some links fill the map, with no more than this `magnification`. */
  viewOf(links, magnification = 2000) {
    const points = links.flatMap((link) => this.placed[link]);
    if (points.length === 0) return d3.zoomIdentity;
    const [[left, right], [top, bottom]] = [0, 1].map((axis) => d3.extent(points, (point) => point[axis]));
    const [width, height] = this.size;
    const scale = Math.min(magnification, (width - 120) / (right - left), (height - 64) / (bottom - top));
    return d3.zoomIdentity.translate(width / 2 - 20, height / 2 + 6).scale(scale).translate(-(left + right) / 2, -(top + bottom) / 2);
  }

  /** Fits the map to these links from now on, or without any to the whole network. */
  frame(links) {
    if (!this.placed) return;
    [this.framed, this.home] = [links, this.viewOf(links ?? [])];
    this.goTo(this.home);
  }

  goTo(view) {
    d3.select(this.canvas).call(this.zoom.transform, view);
  }

  /** Outlines some links and brings them into view, with some of their surroundings. */
  mark(links) {
    this.marked = links;
    this.goTo(this.viewOf(links, Math.max(1, Math.sqrt(this.lines.length) / 12)));
    this.draw();
  }

  /** `moment` is the day or the time that the layer is of. */
  show(layer, moment) {
    Object.assign(this, { layer, moment });
    if (!this.lines) return;
    this.draw();
    this.explain(this.tipPoint);
  }

  move(view) {
    this.view = view;
    this.explain(null);
    if (this.lines.length <= LIVE_LINK_LIMIT || !this.drawnView) return this.draw();
    this.present();
    clearTimeout(this.pending);
    this.pending = setTimeout(() => this.draw(), 200);
  }

  /** The links whose boxes meet a rectangle of the screen. */
  linksWithin(corner, opposite) {
    const [[left, top], [right, bottom]] = [this.view.invert(corner), this.view.invert(opposite)];
    return d3.range(this.boxes.length).filter((link) => {
      const box = this.boxes[link];
      return box[0] <= right && box[1] >= left && box[2] <= bottom && box[3] >= top;
    });
  }

  /** A link's width and points on the screen. */
  stroke(link, style) {
    const widest = Math.min(9, Math.max(3, 200 / Math.sqrt(this.lines.length)) * this.view.k ** 0.35);
    const width = Math.round(2 * Math.max(widest / 6, widest * Math.sqrt(style.weightOf(link) || 0))) / 2;
    const points = this.placed[link].map((point) => this.view.apply(point));
    return { width, points: shifted(points, width / 2 + widest / 12) };
  }

  /** What is in view, from the bottom up, as paths of one colour and width each. */
  shapes(style, isDark, newPath) {
    const batches = new Map();
    for (const link of this.linksWithin([-10, -10], this.size.map((side) => side + 10))) {
      const [key, { width, points }] = [style.keys[style.keyOf(link)], this.stroke(link, style)];
      const order = 100 * (key.rank ?? style.keys.indexOf(key)) + width + style.keys.indexOf(key) / 100;
      if (!batches.has(order)) batches.set(order, { path: newPath(), stroke: key.colour, width });
      const hasArrow = this.lines.length <= ARROW_LINK_LIMIT && !style.routes;
      trace(batches.get(order).path, hasArrow ? [points, barb(points, 12 + 1.5 * width)] : [points]);
    }
    const [paper, ink] = isDark ? ["#12161d", "#e7ebf1"] : ["#ffffff", "#1b2230"];
    const disc = (at, radius, look) => {
      const path = newPath();
      path.arc(...at, radius, 0, 2 * Math.PI);
      return { path, at, width: 1, ...look };
    };
    const placed = (items = []) => items.filter(({ node }) => this.positions[node]);
    const named = this.atlas.nodes.length > NAMED_NODE_LIMIT ? [] : this.atlas.nodes.map((text, node) => ({ text, node }));
    const label = ({ text, node }) => disc(this.nodeAt(node), nameRadius(text), { fill: paper, stroke: GREY, ink, text });
    const tag = ({ text, node }) => disc(this.nodeAt(node), 15, { fill: ink, stroke: paper, ink: paper, text });
    const sign = ({ sign: text, colour, link }) => disc(middleOf(this.stroke(link, style).points), 8, { fill: colour, stroke: paper, ink: "#ffffff", text });
    const outline = trace(newPath(), this.marked.map((link) => this.stroke(link, style).points));
    return [
      { path: outline, stroke: `${PALETTE[5]}99`, width: 22 },
      ...d3.sort(batches, ([order]) => order).map(([, batch]) => batch),
      ...this.strands(style.routes ?? [], newPath),
      ...placed(style.circles).map((circle) => disc(this.nodeAt(circle.node), this.radius(circle), { fill: `${PALETTE[0]}88`, stroke: PALETTE[0] })),
      ...placed(this.atlas.signals).map(({ node }) => disc(this.nodeAt(node), this.signalRadius(node), { stroke: SIGNAL_KEY.colour, width: 2 })),
      ...placed(named).map(label),
      ...placed(style.tags).map(tag),
      ...(style.signs ?? []).filter(({ link }) => this.placed[link].length > 0).map(sign),
    ];
  }

  /** Routes run side by side, as on a transit map, so that none hides another on a shared road. */
  strands(routes, newPath) {
    const width = this.size[0] < 500 && routes.length > 3 ? 3 : 4;
    return routes.map(({ links, colour, isFaint }, at) => {
      const points = withoutRepeats(links.flatMap((link) => this.placed[link]).map((point) => this.view.apply(point)), width);
      const path = trace(newPath(), [shifted(points, (at - (routes.length - 1) / 2) * (width + 0.5))]);
      return { path, stroke: isFaint ? `${colour}44` : colour, width };
    });
  }

  nodeAt = (node) => this.view.apply(this.place(this.positions[node]));
  /** A signal is a ring, which goes round its node's name if that is shown. */
  signalRadius = (node) => (this.atlas.nodes.length > NAMED_NODE_LIMIT ? Math.min(8, 3 * this.view.k ** 0.35) : nameRadius(this.atlas.nodes[node]) + 3);
  keysOf = (style) => (this.atlas.signals.length > 0 ? [...style.keys, SIGNAL_KEY] : style.keys);
  radius = ({ weight }) => 1 + (Math.min(...this.size) / (this.lines.length > 500 ? 48 : 24)) * Math.sqrt(weight);

  draw(isDark = darkScreen.matches) {
    if (!this.layer) return;
    this.style = this.layer(isDark);
    byId("map-legend").replaceChildren(element("b", {}, this.style.title), ...legendItems(this.keysOf(this.style)));
    const pen = this.picture.getContext("2d");
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, ...this.size);
    Object.assign(pen, { lineJoin: "bevel", font: "11px system-ui, sans-serif", textAlign: "center" });
    for (const { path, stroke, width, fill, ink, text, at } of this.shapes(this.style, isDark, () => new Path2D())) {
      Object.assign(pen, { strokeStyle: stroke, lineWidth: width, fillStyle: fill ?? stroke });
      if (fill) pen.fill(path);
      pen.stroke(path);
      if (text) Object.assign(pen, { fillStyle: ink }).fillText(text, at[0], at[1] + 4, 50);
    }
    this.drawnView = this.view;
    this.present();
  }

  /** Shows the last picture where the view now has it. */
  present() {
    const [pen, { width, height }] = [this.canvas.getContext("2d"), this.canvas];
    const corner = this.view.apply(this.drawnView.invert([0, 0])).map((side) => side * devicePixelRatio);
    const growth = this.view.k / this.drawnView.k;
    pen.clearRect(0, 0, width, height);
    pen.drawImage(this.picture, ...corner, width * growth, height * growth);
  }

  /** The title and rows of the tip for a point of the screen. */
  detailsAt([x, y]) {
    const covers = (circle) => this.positions[circle.node]
      && Math.hypot(...this.nodeAt(circle.node).map((side, axis) => side - [x, y][axis])) <= this.radius(circle);
    const circle = this.style.circles?.findLast(covers);
    if (circle) return [this.atlas.nodes[circle.node], circle.details];
    const signal = this.atlas.signals.find(({ node }) => this.positions[node]
      && Math.hypot(...this.nodeAt(node).map((side, axis) => side - [x, y][axis])) <= this.signalRadius(node) + 1);
    if (signal) {
      const green = ([link, seconds]) => [`Green from ${this.atlas.streets[link] || this.atlas.nodes[this.atlas.ends[link][0]]}`, `${amount(seconds)} s`];
      return [`Signal at ${this.atlas.nodes[signal.node]}`, [["Cycle", `${amount(signal.cycle_s)} s`], ...signal.greens.map(green)]];
    }
    const distance = (link) => distanceToLine([x, y], this.stroke(link, this.style).points);
    const link = d3.least(this.linksWithin([x - 15, y - 15], [x + 15, y + 15]), distance);
    if (link === undefined || distance(link) > 10) return null;
    const street = this.atlas.streets[link] ? [["Street", this.atlas.streets[link]]] : [];
    return [linkName(this.atlas, link), [...street, ...(this.moment ? [["When", this.moment]] : []), ...this.describe(link)]];
  }

  /** Shows the tip for a point of the screen, or with null hides it. */
  explain(point) {
    const [tip, found] = [byId("tip"), this.style && point && this.detailsAt(point)];
    this.tipPoint = point;
    tip.hidden = !found;
    if (!found) return;
    const row = ([name, value]) => element("div", {}, element("span", {}, name), element("b", {}, value));
    tip.replaceChildren(element("b", {}, found[0]), ...found[1].map(row));
    [tip.style.left, tip.style.top] = [tip.offsetWidth, tip.offsetHeight].map((side, axis) => {
      const after = point[axis] + 14;
      return `${Math.max(0, after + side < this.size[axis] ? after : point[axis] - 14 - side)}px`;
    });
  }

  save() {
    const style = this.layer(false);
    const svg = d3.create("svg").attr("width", this.size[0]).attr("height", this.size[1]);
    for (const { path, stroke, width, fill, ink, text, at } of this.shapes(style, false, () => d3.pathRound(1))) {
      svg.append("path").attr("d", path).attr("stroke", stroke).attr("stroke-width", width).attr("fill", fill ?? "none");
      if (text) svg.append("text").attr("x", at[0]).attr("y", at[1] + 4).attr("text-anchor", "middle").attr("font-size", 11).attr("fill", ink).text(text);
    }
    if (this.atlas.is_openstreetmap) {
      svg.append("text").attr("x", 4).attr("y", this.size[1] - 4).text("© OpenStreetMap contributors");
    }
    saveSvg(style.title, [this.moment], svg.node(), this.keysOf(style));
  }
}
