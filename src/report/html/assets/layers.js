// The report's map: its layers, and the moments that its sliders reach.

const clock = (seconds) => [seconds / 3600, (seconds / 60) % 60].map((part) => d3.format("02d")(Math.floor(part))).join(":")
  + (seconds % 60 ? `:${d3.format("02d")(Math.floor(seconds % 60))}` : "");

/** Each sampled day: its label, and its columns of links. Only the last has costs. */
function dayMoments() {
  const { links } = data.tables;
  const { name, capacity, free_flow_time } = links;
  const moments = data.frames.map(([day, frame]) => ({ label: `Day ${day}`, links: { name, capacity, free_flow_time, ...frame } }));
  const last = moments.pop();
  return [...moments, { label: last?.label, links: { ...links, capacity: last?.links.capacity ?? capacity } }];
}

/** Each period of the last day, with the capacity that falls in it. */
function periodMoments() {
  const { links, link_periods: rows } = data.tables;
  if (!rows) return [];
  const capacity = links.capacity.map((whole) => whole && whole * data.period_part);
  const groups = d3.sort(d3.group(d3.range(rows.link_id.length), (row) => rows.start_s[row]), ([start]) => start);
  return groups.map(([start, group]) => {
    // Sparse, since most links are empty in most periods.
    const spread = (column) => [column, Object.fromEntries(group.map((row) => [rows.link_id[row], rows[column][row]]))];
    const measured = Object.fromEntries(["flow", "queue", "travel_time_s"].map(spread));
    return { label: clock(start), links: { name: links.name, capacity, ...measured }, isPeriod: true };
  });
}

const flowOf = (links, link) => (links.mean_flow ?? links.flow)[link] ?? 0;

function changeLayer(title, changeOf, most) {
  const [small, large] = [0.03, 0.25].map((part) => Number((part * (most || 1)).toPrecision(1)));
  const [some, many] = [amount(small), amount(large)];
  const labels = [`over ${many} fewer`, `${some} to ${many} fewer`, `within ${some}`, `${some} to ${many} more`, `over ${many} more`];
  return (isDark) => {
    const colours = isDark ? ["#7cc7ff", "#2f73ad", quietColour(true), "#a8611a", "#ffb14e"] : ["#08519c", "#7db8e0", quietColour(false), "#f5b269", "#b84a00"];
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

/** The layers that apply, as {id, name, at(links)}. Their scales hold across the moments. */
function layersOf(days, periods) {
  const last = days.at(-1).links;
  const all = d3.range(last.flow.length);
  const mostOf = (moments, valueOf) => d3.max(moments, ({ links, isPeriod }) =>
    d3.max(isPeriod ? Object.keys(links.flow) : all, (link) => Math.abs(valueOf(links, link)))) ?? 0;
  const mostFlow = { day: mostOf(days.slice(-1), flowOf), period: mostOf(periods, flowOf) };
  const widths = (links) => (link) => Math.min(1, flowOf(links, link) / mostFlow[links.queue ? "period" : "day"]);
  const graded = (id, name, title, moments, valueOf) => {
    const most = mostOf(moments, valueOf);
    const at = (links) => gradedLayer(title, edgesUpTo(most), (link) => valueOf(links, link), (link) => Math.min(1, valueOf(links, link) / most));
    return most > 0 && { id, name, at, moments };
  };
  const change = (id, name, moments, column, sign) => {
    const changeOf = (links, link) => sign * (links.flow[link] - links[column][link]);
    const most = last[column] && mostOf(moments.slice(-1), changeOf);
    const at = (links) => changeLayer(`${name}, in vehicles`, (link) => changeOf(links, link), most);
    return last[column] && { id, name, at, moments: moments.every(({ links }) => links[column]) ? moments : moments.slice(-1) };
  };
  const timed = periods.length > 0 ? periods : days;
  const load = (links) => gradedLayer("Volume over capacity (width shows volume)", [0.5, 0.8, 1, 1.5, 2],
    (link) => (links.capacity[link] ? flowOf(links, link) / links.capacity[link] : 0), widths(links));
  // Under the policy `none` and on vehicles, the recruits' part of the flow is known only for the last day.
  const isRouted = data.summary.control?.policy !== "none" && !data.summary.events;
  const origins = rowsOf(data.tables.origins);
  return [
    last.capacity?.some(Boolean) && { id: "load", name: "Volume over capacity", at: load, moments: timed },
    graded("flow", "Volume", last.mean_flow ? "Mean volume" : "Vehicles", days, flowOf),
    graded("queue", "Queues", "Mean queue, in vehicles", periods, (links, link) => links.queue[link] ?? 0),
    change("change", "Change against no control", days, "none_flow", 1),
    !last.none_flow && change("optimum", "Change to reach the optimum", days.slice(-1), "optimum_flow", -1),
    graded("controlled", "Controlled flow", "Controlled vehicles", isRouted ? days : days.slice(-1), (links, link) => links.controlled_flow?.[link] ?? 0),
    origins.length > 0 && { id: "recruits", name: "Recruits", at: () => recruitsLayer(origins), moments: days.slice(-1) },
  ].filter(Boolean);
}

function linkDetails({ links, isPeriod }, link) {
  const figures = [
    ["mean_flow", "Mean volume"], ["flow", isPeriod ? "Entering in this period" : "Volume"],
    ["capacity", isPeriod ? "Capacity in this period" : "Capacity"],
    ["controlled_flow", "Controlled"], ["none_flow", "Without control"], ["optimum_flow", "At the optimum"],
    ["cost", `Cost, ${tripUnit.name}`, tripCost], ["free_flow_time", "Time when empty", tripCost],
    ["travel_time_s", "Travel time, seconds"], ["queue", "Mean queue"],
  ];
  const isKnown = ([column]) => links[column]?.[link] != null && (column !== "controlled_flow" || links[column][link] > 0);
  const rows = figures.filter(isKnown).map(([column, name, say = amount]) => [name, say(links[column][link])]);
  return rows;
}

function showNetwork() {
  const [days, periods] = [dayMoments(), periodMoments()];
  let moment = days.at(-1);
  const map = new RoadMap(data.atlas, (link) => linkDetails(moment, link));
  if (!map.lines) return;
  const total = (values) => d3.sum(Object.values(values));
  const worst = d3.maxIndex(periods, ({ links }) => total(links.flow) + total(links.queue));
  const reached = new Map([[days, days.length - 1], [periods, worst]]);
  const [slider, label] = [element("input", { id: "moment", type: "range", min: 0 }), element("output")];
  const control = element("label", { className: "slider" }, label, slider);
  const choose = (layer) => {
    const { moments } = layer;
    buttons.forEach((button) => (button.ariaPressed = button.id === `layer-${layer.id}`));
    Object.assign(slider, { max: moments.length - 1, value: reached.get(moments) ?? 0, hidden: moments.length < 2 });
    slider.oninput = () => {
      reached.set(moments, slider.valueAsNumber);
      moment = moments[slider.valueAsNumber];
      label.textContent = slider.ariaValueText = moment.label ?? "";
      map.show(layer.at(moment.links), moment.label);
    };
    slider.oninput();
  };
  const layers = layersOf(days, periods);
  const buttons = layers.map((layer) => element("button", { id: `layer-${layer.id}`, onclick: () => choose(layer) }, layer.name));
  byId("map-controls").append(...buttons, control);
  if (layers.length > 0) choose(layers[0]);
}
