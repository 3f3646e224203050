// The layers of the report's map.

/** Classes of the seconds that a vehicle loses on one link. */
const DELAY_SECONDS_EDGES = [10, 30, 120, 600];
/** A mean queue of fewer vehicles than this is not marked. */
const LEAST_QUEUE = 0.5;
const SIGNS = {
  closed: { sign: "×", colour: SIGN_COLOUR, label: "closed" },
  changed: { sign: "!", colour: SIGN_COLOUR, label: "capacity changed" },
  otherTime: { sign: "!", colour: "#5a6474", label: "an incident at another time" },
};

const valueOf = (column) => (links, link) => links[column]?.[link] ?? 0;
const [flowOf, queueOf] = [valueOf("flow"), valueOf("queue")];

function changeLayer(title, changeOf, most) {
  const [small, large] = [0.03, 0.25].map((part) => Number((part * (most || 1)).toPrecision(1)));
  const [some, many] = [amount(small), amount(large)];
  const labels = [`over ${many} fewer`, `${some} to ${many} fewer`, `within ${some}`, `${some} to ${many} more`, `over ${many} more`];
  return (isDark) => {
    const colours = changeColours(isDark);
    return {
      title,
      keys: labels.map((label, at) => ({ label, colour: colours[at], width: 5, rank: Math.abs(at - 2) })),
      keyOf: (link) => d3.bisectRight([-large, -small, small, large], changeOf(link)),
      weightOf: (link) => Math.min(1, Math.abs(changeOf(link)) / (most || 1)),
    };
  };
}

function recruitsLayer(origins) {
  const most = d3.max(origins, (origin) => origin.recruits);
  const circles = d3.sort(origins, (origin) => -origin.recruits).map(({ node, trips, recruits }) => ({
    node,
    weight: recruits / most,
    details: [["Recruited trips", amount(recruits)], ["Of those that start here", percent(recruits / trips)]],
  }));
  const key = { label: `a circle's area is its recruits; the largest has ${amount(most)}`, colour: PALETTE[0], width: 10 };
  return (isDark) => ({
    title: "Where the recruits start",
    keys: [{ label: "road", colour: quietColour(isDark) }, key],
    keyOf: () => 0,
    weightOf: () => 0.05,
    circles,
  });
}

/** The vehicles that wait to set out, as a circle at each node. */
function originQueues({ origin_queue = {} }) {
  const byNode = d3.rollup(Object.entries(origin_queue), (own) => d3.sum(own, ([, queue]) => queue), ([link]) => data.atlas.ends[link][0]);
  return d3.sort([...byNode].filter(([, queue]) => queue >= LEAST_QUEUE), ([, queue]) => -queue);
}

/** Adds what every layer shows of a moment: its closures, its incidents and its queues at origins. */
function withConditions(layer, moment, mostWaiting) {
  const now = new Set(disruptionsAt(moment));
  const kindOf = (one) => (!now.has(one) ? SIGNS.otherTime : one.factor === 0 ? SIGNS.closed : SIGNS.changed);
  const signs = d3.sort(disruptionsAt({ day: moment.day }), (one) => now.has(one)).map((one) => ({ link: one.link, ...kindOf(one) }));
  const circles = originQueues(moment.links).map(([node, queue]) => ({ node, weight: queue / mostWaiting, details: [["When", moment.label], ["Waiting to set out", amount(queue)]] }));
  const keys = [
    ...Object.values(SIGNS).filter((kind) => signs.some(({ label }) => label === kind.label)),
    ...(circles.length > 0 ? [{ label: `waiting to set out, up to ${amount(mostWaiting * circles[0].weight)}`, colour: PALETTE[0], width: 10 }] : []),
  ];
  return withExtras(layer, { signs, keys, ...(circles.length > 0 && { circles }) });
}

/** A jam lets few vehicles in, so its width counts those that queue. If none enters, it has a class of its own. */
function delayLayer(links, mostPresent) {
  const isBlocked = (link) => flowOf(links, link) === 0 && queueOf(links, link) >= LEAST_QUEUE;
  const delay = (link) => links.travel_time_s[link] - links.free_flow_time[link] * data.units.change.factor;
  const present = (link) => Math.min(1, (flowOf(links, link) + queueOf(links, link)) / mostPresent);
  const graded = gradedLayer("Seconds lost by a vehicle that enters", DELAY_SECONDS_EDGES, delay, present);
  return (isDark) => {
    const { keys, keyOf, ...style } = graded(isDark);
    const blocked = { label: "a queue, and none enters", colour: isDark ? "#ff5fd2" : "#000000", width: 5 };
    return { ...style, keys: [...keys, blocked], keyOf: (link) => (isBlocked(link) ? keys.length : keyOf(link)) };
  };
}

/** The layers that apply, as {id, name, moments, at(links)}. Their scales hold across the moments. */
function layersOf(days, periods) {
  const last = days.at(-1).links;
  const all = d3.range(last.flow.length);
  const mostOf = (moments, figure) => d3.max(moments, ({ links, seconds }) =>
    d3.max(seconds ? Object.keys(links.flow) : all, (link) => Math.abs(figure(links, link)))) ?? 0;
  const graded = (id, name, title, moments, figure) => {
    const most = mostOf(moments, figure);
    const at = (links) => gradedLayer(title, edgesUpTo(most), (link) => figure(links, link), (link) => Math.min(1, figure(links, link) / most));
    return most > 0 && { id, name, at, moments };
  };
  const change = (id, name, moments, column, sign) => {
    const changeOf = (links, link) => sign * (links.flow[link] - links[column][link]);
    const most = last[column] && mostOf(moments.slice(-1), changeOf);
    const at = (links) => changeLayer(`${name}, in vehicles`, (link) => changeOf(links, link), most);
    return last[column] && { id, name, at, moments: moments.every(({ links }) => links[column]) ? moments : moments.slice(-1) };
  };
  const timed = periods.length > 0 ? periods : days;
  const mostFlow = mostOf(periods.length > 0 ? periods : days.slice(-1), flowOf);
  const load = (links) => gradedLayer(`${periods.length > 0 ? "Inflow" : "Volume"} over capacity (width shows volume)`, [0.5, 0.8, 1, 1.5, 2],
    (link) => (links.capacity[link] ? flowOf(links, link) / links.capacity[link] : 0), (link) => Math.min(1, flowOf(links, link) / mostFlow));
  const origins = rowsOf(tables.origins);
  const counted = misfits.map((misfit) => ({ id: misfit.id, name: misfit.name, at: () => misfitLayer(misfit), moments: days.slice(-1) }));
  return [
    change("difference", "Change from the first result", days, "base_flow", 1),
    ...(summary.learning ? [] : counted),
    periods.length > 0 && { id: "delay", name: "Delay", at: (links) => delayLayer(links, mostFlow), moments: periods },
    last.capacity?.some(Boolean) && { id: "load", name: "Volume over capacity", at: load, moments: timed },
    graded("flow", "Volume", "Vehicles", days, flowOf),
    graded("queue", "Queues", "Mean queue, in vehicles", periods, queueOf),
    change("change", "Change against no control", days, "none_flow", 1),
    !last.none_flow && change("optimum", "Change to reach the optimum", days.slice(-1), "optimum_flow", -1),
    isControlled && graded("controlled", "Controlled flow", "Controlled vehicles", days, valueOf("controlled_flow")),
    isControlled && origins.length > 0 && { id: "recruits", name: "Recruits", at: () => recruitsLayer(origins), moments: days.slice(-1) },
    ...(summary.learning ? counted : []),
  ].filter(Boolean);
}
