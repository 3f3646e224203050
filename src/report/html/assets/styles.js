// The kinds of layer that a map shows. A layer is a function of whether the page is dark, and gives:
//   title, keys       its legend
//   keyOf(link)       which key colours a link; later keys are drawn on top
//   weightOf(link)    from 0 to 1, how wide the link is
//   circles           optional: {node, weight, details}
//   routes            optional: {links, colour, isFaint}, drawn side by side
//   signs             optional: {link, sign, colour}, at the link's middle
//   tags              optional: {node, text}

const quietColour = (isDark) => (isDark ? "#4d586b" : "#aeb6c3");
/** Five colours from much less, through no change, to much more. */
const changeColours = (isDark) => (isDark ? ["#7cc7ff", "#2f73ad", quietColour(true), "#a8611a", "#ffb14e"] : ["#08519c", "#7db8e0", quietColour(false), "#f5b269", "#b84a00"]);
/** Classes of cost above the empty road's, as fractions of it. */
const DELAY_EDGES = [0.1, 0.25, 0.5, 1, 2];

const plainLayer = (title) => (isDark) => ({ title, keys: [{ label: "road", colour: quietColour(isDark) }], keyOf: () => 0, weightOf: () => 0.03 });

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

/** A layer with more in it. Its `keys` are added to the legend. */
const withExtras = (layer, { keys = [], ...extras }) => (isDark) => {
  const style = layer(isDark);
  return { ...style, ...extras, keys: [...style.keys, ...keys] };
};

/** One pair's routes, from `describeRoutes`. If one is `picked`, the others fade. */
function routesLayer(title, routes, picked = null) {
  const { links } = routes[0];
  return withExtras(plainLayer(title), {
    keys: routes.map(({ label, colour }) => ({ label, colour, width: 5 })),
    routes: routes.map((route, at) => ({ ...route, isFaint: picked !== null && at !== picked })),
    tags: [{ node: data.atlas.ends[links[0]][0], text: "Start" }, { node: data.atlas.ends[links.at(-1)][1], text: "End" }],
  });
}

/**
 * Gives one pair's routes their colours, and names them by what sets each apart from the others: its
 * streets, or where there are none its nodes, or between the same nodes its links.
 */
function describeRoutes(atlas, routes) {
  const streetOf = (link) => atlas.streets[link];
  const nodeOf = (link) => atlas.nodes[atlas.ends[link][1]];
  const linkOf = (link) => `link ${atlas.ids[link] ?? link + 1}`;
  const landmarks = (route, nameOf) => {
    const all = routes.map((links) => new Set(links.map(nameOf).filter(Boolean)));
    let [alike, chosen] = [all.filter((_, other) => other !== route), []];
    const linkCount = d3.rollup(routes[route], (links) => links.length, nameOf);
    // Each landmark is the one that rules out the most routes still alike; a longer street wins a tie.
    while (chosen.length < 3) {
      const ruledOut = (name) => d3.sum(alike, (names) => !names.has(name));
      const best = d3.greatest(all[route], (name) => ruledOut(name) + 1 - 1 / linkCount.get(name));
      if (best === undefined || ruledOut(best) === 0) break;
      chosen.push(best);
      alike = alike.filter((names) => names.has(best));
    }
    const longest = d3.sort(all[route], (name) => -linkCount.get(name)).filter((name) => !chosen.includes(name));
    if (nameOf === streetOf) chosen = [...chosen, ...longest].slice(0, Math.max(2, chosen.length));
    return [...all[route]].filter((name) => chosen.includes(name));
  };
  return routes.map((links, at) => {
    const names = [streetOf, nodeOf, linkOf].map((nameOf) => landmarks(at, nameOf)).find((found) => found.length > 0);
    return { links, colour: PALETTE[at], label: `Route ${at + 1}${names ? `, via ${names.join(", ")}` : ""}` };
  });
}
