// The report's map with its controls, and the list of the worst links beneath it.

const LISTED_LINKS = 10;

function linkDetails(moment, link) {
  const { links, seconds } = moment;
  const figures = [
    ["flow", seconds ? "Entering" : "Volume"], ["capacity", seconds ? "Capacity in this period" : "Capacity"],
    ["controlled_flow", "Controlled"], ["none_flow", "Without control"], ["optimum_flow", "At the optimum"],
    ["cost", `Cost, ${tripUnit.name}`, tripCost],
    ["base_flow", "Volume in the first result"], ["base_cost", "Cost in the first result", tripCost],
    ["travel_time_s", `Travel time, ${tripUnit.name}`, (time) => amount(time / 60)],
    ["free_flow_time", `When empty, ${tripUnit.name}`, tripCost],
    ["queue", "Mean queue"], ["origin_queue", "Waiting to set out on it"],
  ];
  const isKnown = ([column]) => links[column]?.[link] != null && (links[column][link] > 0 || !["controlled_flow", "origin_queue"].includes(column));
  return [
    ...figures.filter(isKnown).map(([column, name, say = amount]) => [name, say(links[column][link])]),
    ...countDetails(link),
    ...disruptionsAt({ day: moment.day }).filter((one) => one.link === link).map((one) => ["Event", describeDisruption(one)]),
  ];
}

/** The links on which most time is lost, of all or of those that match a search. */
function addLinkList({ label, links }, map) {
  const { atlas } = data;
  const delayOf = (link) => (links.cost[link] == null ? 0 : Math.max(0, links.cost[link] - (data.fixed_costs[link] ?? 0) - links.free_flow_time[link]));
  const ranked = d3.sort(d3.range(atlas.ends.length), (link) => -links.flow[link] * delayOf(link));
  const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
  const bringIntoView = (found) => {
    map.mark(found);
    byId("map").scrollIntoView({ block: "nearest" });
  };
  const row = (link) => {
    const name = [atlas.streets[link], linkName(atlas, link)].filter(Boolean).join(" · ");
    return [
      map.lines ? element("button", { className: "link", onclick: () => bringIntoView([link]) }, name) : name,
      amount(links.flow[link]), amount(delayOf(link) * data.units.change.factor), amount(links.flow[link] * delayOf(link) * totalUnit.factor),
    ];
  };
  const placeholder = atlas.streets.length > 0 ? "Find a street, link or node" : "Find a link or node";
  const [search, list, note] = [element("input", { id: "search", type: "search", placeholder, ariaLabel: placeholder }), element("div"), element("p", { className: "note" })];
  const update = () => {
    const query = plain(search.value.trim());
    const matches = (link) => plain(atlas.streets[link] ?? "").includes(query)
      || [atlas.ids[link] ?? String(link + 1), ...atlas.ends[link].map((node) => atlas.nodes[node])].some((name) => plain(name) === query);
    const found = query ? ranked.filter(matches) : ranked;
    const headings = ["Link", "Vehicles", `Delay each, ${data.units.change.name}`, `Delay in all, ${totalUnit.name}`];
    list.replaceChildren(tableOf(headings, found.slice(0, LISTED_LINKS).map(row)));
    note.textContent = query ? `${amount(found.length)} found.` : `Delay is the time above the empty road's.${label ? ` ${label}.` : ""}`;
    return query ? found : [];
  };
  update();
  search.oninput = () => {
    const found = update();
    if (map.lines) map.mark(found);
  };
  byId("network").append(element("div", { id: "worst" }, element("div", { className: "controls" }, element("h3", {}, "The worst links"), search), note, list));
}

/** Draws the map. Returns a function that shows one pair's routes on it, if there is a map. */
function showNetwork() {
  const [days, periods] = [dayMoments(), periodMoments()];
  let moment = days.at(-1);
  const map = new RoadMap(data.atlas, (link) => linkDetails(moment, link));
  addLinkList(days.at(-1), map);
  if (!map.lines) return null;
  const total = (values) => d3.sum(Object.values(values));
  const worst = d3.maxIndex(periods, ({ links }) => total(links.queue) + total(links.origin_queue) + 1e-6 * total(links.flow));
  const mostWaiting = d3.max(periods, ({ links }) => originQueues(links)[0]?.[1]);
  const reached = new Map([[days, days.length - 1], [periods, worst]]);
  const [slider, label] = [element("input", { id: "moment", type: "range", min: 0 }), element("output")];
  const choose = ({ id, moments, at }) => {
    buttons.forEach((button) => (button.ariaPressed = button.id === `layer-${id}`));
    Object.assign(slider, { max: moments.length - 1, value: reached.get(moments) ?? 0, hidden: moments.length < 2 });
    slider.oninput = () => {
      reached.set(moments, slider.valueAsNumber);
      moment = moments[slider.valueAsNumber];
      label.textContent = slider.ariaValueText = moment.label ?? "";
      map.show(withConditions(at(moment.links), moment, mostWaiting), moment.label);
    };
    slider.oninput();
  };
  const layers = layersOf(days, periods);
  const buttons = layers.map((layer) => element("button", { id: `layer-${layer.id}`, onclick: () => choose(layer) }, layer.name));
  byId("map-controls").append(...buttons, element("label", { className: "slider" }, label, slider));
  choose(layers[0] ?? { moments: days.slice(-1), at: () => plainLayer("No traffic") });
  return (title, routes) => {
    choose({ moments: days.slice(-1), at: () => routesLayer(title, routes) });
    map.goTo(map.viewOf(routes.flatMap((route) => route.links)));
    byId("map").scrollIntoView({ block: "center" });
  };
}

const showRoutesOnMap = data.atlas && tables.links ? showNetwork() : null;
