// The map. A layer is a function of whether the page is dark, and gives:
//   title, keys       its legend
//   keyOf(link)       which key colours a link; later keys are drawn on top
//   weightOf(link)    from 0 to 1, how wide the link is
//   circles           optional: {node, weight, details}

const darkScreen = matchMedia("screen and (prefers-color-scheme: dark)");
const quietColour = (isDark) => (isDark ? "#4d586b" : "#aeb6c3");
/** Nodes are named on maps with at most this many. */
const NAMED_NODE_LIMIT = 40;
/** Links show their direction on maps with at most this many. */
const ARROW_LINK_LIMIT = 30;
/** While a map of more links than this moves, its last picture is moved instead of redrawn. */
const LIVE_LINK_LIMIT = 1500;

class RoadMap {
  /** `describe(link)` gives the rows of a link's tip. Without geometry, only the note is shown. */
  constructor(atlas, describe) {
    Object.assign(this, { atlas, describe, view: d3.zoomIdentity }, geometryOf(atlas));
    byId("map-note").textContent = this.note;
    if (!this.lines) {
      byId("map").hidden = true;
      byId("map-note").className = "caveat";
      return;
    }
    this.canvas = byId("map").querySelector("canvas");
    this.picture = element("canvas");
    this.listen();
    onWidth(this.canvas, () => this.fit());
  }

  listen() {
    const canvas = d3.select(this.canvas);
    // A plain wheel or one finger scrolls the page, until the map has been zoomed.
    const isForMap = (event) => !event.button && (event.ctrlKey || this.view.k > 1
      || (event.type !== "wheel" && event.touches?.length !== 1));
    this.zoom = d3.zoom().scaleExtent([1, 2000]).filter(isForMap).on("zoom", ({ transform }) => this.move(transform));
    canvas.call(this.zoom).on("pointermove click", (event) => this.explain(d3.pointer(event), event.buttons));
    canvas.on("mouseleave", () => (byId("tip").hidden = true));
    byId("zoom-in").onclick = () => canvas.call(this.zoom.scaleBy, 2);
    byId("zoom-out").onclick = () => canvas.call(this.zoom.scaleBy, 0.5);
    byId("zoom-fit").onclick = () => canvas.call(this.zoom.transform, d3.zoomIdentity);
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
    this.draw();
  }

  show(layer) {
    this.layer = layer;
    if (this.lines) this.draw();
  }

  move(view) {
    this.view = view;
    byId("tip").hidden = true;
    if (this.lines.length <= LIVE_LINK_LIMIT) return this.draw();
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
      const { path } = batches.get(order);
      for (const line of this.lines.length > ARROW_LINK_LIMIT ? [points] : [points, barb(points, 12 + 1.5 * width)]) {
        line.forEach(([x, y], at) => (at ? path.lineTo(x, y) : path.moveTo(x, y)));
      }
    }
    const [paper, ink] = isDark ? ["#12161d", "#e7ebf1"] : ["#ffffff", "#1b2230"];
    const disc = (node, radius, look) => {
      const [path, at] = [newPath(), this.nodeAt(node)];
      path.arc(...at, radius, 0, 2 * Math.PI);
      return { path, at, width: 1, ...look };
    };
    const circles = (style.circles ?? []).filter(({ node }) => this.positions[node]);
    const named = this.atlas.nodes.length > NAMED_NODE_LIMIT ? [] : this.atlas.nodes;
    const label = (text, node) => disc(node, Math.min(26, 7 + 2.6 * text.length), { fill: paper, stroke: GREY, ink, text });
    return [
      ...d3.sort(batches, ([order]) => order).map(([, batch]) => batch),
      ...named.flatMap((text, node) => (this.positions[node] ? [label(text, node)] : [])),
      ...circles.map((circle) => disc(circle.node, this.radius(circle), { fill: `${PALETTE[0]}88`, stroke: PALETTE[0] })),
    ];
  }

  nodeAt = (node) => this.view.apply(this.place(this.positions[node]));
  radius = ({ weight }) => 1 + (this.lines.length > 500 ? 13 : 26) * Math.sqrt(weight);

  draw(isDark = darkScreen.matches) {
    if (!this.layer) return;
    this.style = this.layer(isDark);
    byId("map-legend").replaceChildren(element("b", {}, this.style.title), ...legendItems(this.style.keys));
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
    const distance = (link) => distanceToLine([x, y], this.stroke(link, this.style).points);
    const link = d3.least(this.linksWithin([x - 15, y - 15], [x + 15, y + 15]), distance);
    if (link === undefined || distance(link) > 10) return null;
    const ends = this.atlas.ends[link].map((node) => this.atlas.nodes[node]).join(" → ");
    return [`Link ${this.atlas.ids[link] ?? link + 1}: ${ends}`, this.describe(link)];
  }

  explain(point, isDragging) {
    const [tip, found] = [byId("tip"), this.style && !isDragging && this.detailsAt(point)];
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
    for (const { path, stroke, width, fill, text, at } of this.shapes(style, false, () => d3.pathRound(1))) {
      svg.append("path").attr("d", path).attr("stroke", stroke).attr("stroke-width", width).attr("fill", fill ?? "none");
      if (text) svg.append("text").attr("x", at[0]).attr("y", at[1] + 4).attr("text-anchor", "middle").text(text);
    }
    if (this.atlas.is_openstreetmap) {
      svg.append("text").attr("x", 4).attr("y", this.size[1] - 4).text("© OpenStreetMap contributors");
    }
    saveSvg(style.title, svg.node(), style.keys);
  }
}

/** A layer of values in classes that meet at `edges`, from quiet to strong. */
function gradedLayer(title, edges, valueOf, weightOf, say = amount) {
  const label = (at) => {
    if (at === 0) return `under ${say(edges[0])}`;
    return at === edges.length ? `${say(edges[at - 1])} and over` : `${say(edges[at - 1])} to ${say(edges[at])}`;
  };
  return (isDark) => {
    const shade = d3.scaleLinear([1, Math.max(2, edges.length)], isDark ? [0.53, 0.97] : [0.8, 0.2]);
    const colour = (at) => (at ? d3.interpolateInferno(shade(at)) : quietColour(isDark));
    const keys = d3.range(edges.length + 1).map((at) => ({ label: label(at), colour: colour(at), width: 5 }));
    return { title, keys, weightOf, keyOf: (link) => d3.bisectRight(edges, valueOf(link) || 0) };
  };
}

/** Round numbers that split values up to `most` into classes, finer at the low end. */
function edgesUpTo(most, parts = [0.03, 0.15, 0.4, 0.7]) {
  return [...new Set(parts.map((part) => Number((part * (most || 1)).toPrecision(1))))];
}
