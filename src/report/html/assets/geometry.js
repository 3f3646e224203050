// Where nodes and links are drawn.

/** The most nodes that are laid out when the network has no coordinates. */
const LAYOUT_LIMIT = 500;

/** Positions whose distances follow the number of links between nodes, by descent on the stress. */
function layOut({ nodes, ends }) {
  const neighbours = nodes.map(() => []);
  for (const [from, to] of ends) {
    neighbours[from].push(to);
    neighbours[to].push(from);
  }
  const springs = nodes.flatMap((_, start) => {
    const hops = new Map([[start, 0]]);
    for (const [node, count] of hops) {
      for (const next of neighbours[node]) if (!hops.has(next)) hops.set(next, count + 1);
    }
    return [...hops].filter(([node]) => node > start).map(([node, count]) => [start, node, count]);
  });
  const random = d3.randomLcg(0.5);
  const positions = nodes.map((_, node) => [node + random(), random()]);
  d3.shuffler(random)(springs);
  for (let rate = (d3.max(springs, (spring) => spring[2]) ?? 1) ** 2; rate > 0.02; rate *= 0.75) {
    for (const [first, second, length] of springs) {
      const [a, b] = [positions[first], positions[second]];
      const [dx, dy] = [b[0] - a[0], b[1] - a[1]];
      const pull = (Math.min(1, rate / length ** 2) * (1 - length / (Math.hypot(dx, dy) || 1))) / 2;
      a[0] += pull * dx;
      a[1] += pull * dy;
      b[0] -= pull * dx;
      b[1] -= pull * dy;
    }
  }
  return positions;
}

/** An arc from `a` to `b`, so that parallel links do not hide each other. */
function bowed([ax, ay], [bx, by], bulge) {
  return d3.range(17).map((step) => {
    const along = step / 16;
    const aside = bulge * along * (1 - along);
    return [ax + along * (bx - ax) + aside * (by - ay), ay + along * (by - ay) - aside * (bx - ax)];
  });
}

/** Each node's position and each link's points, with a note on them; or only a note. */
function geometryOf(atlas) {
  const isPlaced = atlas.positions.some(Boolean);
  if (!isPlaced && atlas.nodes.length > LAYOUT_LIMIT) {
    return { note: `There is no map: the network has no coordinates, and its ${amount(atlas.nodes.length)} nodes are too many to lay out. Give its nodes coordinates to see one.` };
  }
  const positions = isPlaced ? atlas.positions : layOut(atlas);
  const straight = d3.range(atlas.ends.length).filter((link) => atlas.shapes[link].length === 0);
  const parallels = d3.group(straight, (link) => String(atlas.ends[link]));
  const lines = atlas.ends.map(([from, to], link) => {
    const [tail, head] = [positions[from], positions[to]];
    if (!tail || !head) return [];
    const twins = parallels.get(`${from},${to}`) ?? [];
    if (twins.length > 1 && twins.includes(link)) {
      const middle = parallels.has(`${to},${from}`) ? 0 : (twins.length - 1) / 2;
      return bowed(tail, head, (twins.indexOf(link) - middle) * Math.min(0.7, 2 / twins.length));
    }
    const points = [tail];
    for (const [dx, dy] of atlas.shapes[link]) points.push([points.at(-1)[0] + dx, points.at(-1)[1] + dy]);
    return [...points, head];
  });
  const hidden = d3.sum(lines, (line) => line.length === 0);
  const notes = [
    !isPlaced && "The network has no coordinates, so this layout is computed and is not to scale.",
    hidden > 0 && `${amount(hidden)} links have no coordinates and are not drawn.`,
    "Each direction is drawn on its own right. Drag to pan; pinch, or scroll with Ctrl, to zoom.",
    atlas.is_openstreetmap && "Map data © OpenStreetMap contributors, under the Open Database License.",
  ];
  return { positions, lines, note: notes.filter(Boolean).join(" ") };
}

/** Points moved `distance` to the right of their direction of travel, on a screen. */
function shifted(points, distance) {
  const direction = (from, to) => {
    const length = (from && to && Math.hypot(to[0] - from[0], to[1] - from[1])) || 0;
    return length > 0 ? [(to[0] - from[0]) / length, (to[1] - from[1]) / length] : null;
  };
  return points.map((point, at) => {
    const [into, out] = [direction(points[at - 1], point), direction(point, points[at + 1])];
    const [a, b] = [into ?? out ?? [0, 0], out ?? into ?? [0, 0]];
    // A corner moves further, so that both of its sides keep their distance.
    const scale = distance / Math.max(0.5, 1 + a[0] * b[0] + a[1] * b[1]);
    return [point[0] - (a[1] + b[1]) * scale, point[1] + (a[0] + b[0]) * scale];
  });
}

/** Leaves out the points that lie within `gap` of the last one kept. */
function withoutRepeats(points, gap) {
  let last = null;
  return points.filter((point) => (!last || Math.hypot(point[0] - last[0], point[1] - last[1]) >= gap) && (last = point));
}

const middleSegment = (points) => points.slice(Math.floor(points.length / 2) - 1, Math.floor(points.length / 2) + 1);
const middleOf = (points) => [0, 1].map((axis) => d3.mean(middleSegment(points), (point) => point[axis]));

/** Half an arrowhead, on the right of a line's middle. */
function barb(points, size) {
  const [[[ax, ay], [bx, by]], [x, y]] = [middleSegment(points), middleOf(points)];
  const angle = Math.atan2(by - ay, bx - ax) - 0.6;
  return [[x, y], [x - size * Math.cos(angle), y - size * Math.sin(angle)]];
}

function distanceToLine([x, y], points) {
  return d3.min(d3.pairs(points), ([[ax, ay], [bx, by]]) => {
    const [dx, dy] = [bx - ax, by - ay];
    const along = Math.max(0, Math.min(1, ((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1)));
    return Math.hypot(ax + along * dx - x, ay + along * dy - y);
  });
}
