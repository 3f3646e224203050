// The game's page. The server holds the game; the browser holds only its key and unsent sliders.

const POLL_MILLISECONDS = 700;
/** The host's key is in the address, so the same browser can also play in another tab. */
const hostKey = new URLSearchParams(location.hash.slice(1)).get("host");
addEventListener("hashchange", () => location.reload());

let state = null;
let links = null;
let sliders = [];
/** The route that is picked out on the map. */
let pickedRoute = null;
let redrawCharts = [];

async function call(path, body) {
  const key = hostKey ?? localStorage.getItem("wardrop-key") ?? "";
  const headers = { Authorization: `Bearer ${key}`, "Content-Type": "application/json" };
  const response = await fetch(`api/${path}`, { headers, method: body ? "POST" : "GET", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function complain(text) {
  Object.assign(byId("problem"), { textContent: text, hidden: !text });
}

const routeName = (route) => `Route ${route + 1}`;
const routesOn = (link) => state.you?.seat.routes.flatMap((route, at) => (route.includes(link) ? [at] : [])) ?? [];

const map = new RoadMap(data.atlas, (link) => [
  ...(links?.flow.length ? [["Vehicles", amount(links.flow[link])], [`Cost, ${tripUnit.name}`, tripCost(links.cost[link])]] : []),
  ...(routesOn(link).length ? [["On your routes", routesOn(link).map((route) => route + 1).join(", ")]] : []),
]);

function routesLayer({ seat, turns }) {
  const owners = new Map(seat.routes.flatMap((route, at) => route.map((link) => [link, at])).reverse());
  seat.routes[pickedRoute]?.forEach((link) => owners.set(link, pickedRoute));
  const cost = (at) => (turns.length ? `: ${tripCost(turns.at(-1).costs[at])}` : "");
  const keys = seat.routes.map((_, at) => ({ label: routeName(at) + cost(at), colour: PALETTE[at], width: 5 }));
  return (isDark) => ({
    title: turns.length ? `Last round, in ${tripUnit.name}` : "Your routes",
    keys: [{ label: "other roads", colour: quietColour(isDark) }, ...keys],
    keyOf: (link) => (owners.get(link) ?? -1) + 1,
    weightOf: (link) => (!owners.has(link) ? 0 : pickedRoute === null || owners.get(link) === pickedRoute ? 1 : 0.2),
    circles: seat.ends.map((node, end) => ({ node, weight: 0.5, details: [["Your trips", end ? "end here" : "start here"]] })),
  });
}

function delayLayer() {
  const most = d3.max(links.flow) || 1;
  const delay = (link) => links.cost[link] / links.free_flow_cost[link] - 1;
  return gradedLayer("Cost above the empty road's", [0.1, 0.25, 0.5, 1, 2], delay, (link) => links.flow[link] / most, percent);
}

const layerPicker = element("select", { id: "layer", ariaLabel: "Map layer", hidden: true, onchange: showMap },
  element("option", { value: "routes" }, "Your routes"), element("option", { value: "delays" }, "Everyone's delays"));
if (map.lines) byId("map-controls").append(layerPicker);

function showMap() {
  layerPicker.hidden = !state.you || state.rounds_played === 0;
  map.show(state.you && layerPicker.value === "routes" ? routesLayer(state.you) : delayLayer());
}

const split = () => sliders.map((slider) => slider.valueAsNumber / d3.sum(sliders, (other) => other.valueAsNumber));

/** Lets the other sliders give way to one, in proportion, so that the shares add up. */
function balance(moved) {
  const others = sliders.filter((slider) => slider !== moved);
  const [total, left] = [d3.sum(others, (slider) => slider.valueAsNumber), 1 - moved.valueAsNumber];
  for (const slider of others) slider.value = total > 0 ? (left * slider.valueAsNumber) / total : left / others.length;
  showSplit();
}

function showSplit() {
  const shares = split();
  sliders.forEach((slider, at) => (slider.nextSibling.textContent = percent(shares[at])));
  const isSent = shares.every((share, at) => Math.abs(share - state.you.shares[at]) < 1e-9);
  const hasMoved = state.seats[state.you.index].has_moved;
  byId("sent").textContent = !isSent ? "Not sent yet." : hasMoved ? "Sent." : "This is played unless you send another.";
}

function showRoutes({ seat, shares, turns }) {
  byId("brief").textContent = `You route ${amount(seat.trips)} trips from ${seat.origin} to ${seat.destination}.`;
  sliders = shares.map((value) => element("input", { type: "range", min: 0, max: 1, step: "any", value, oninput: ({ target }) => balance(target) }));
  byId("routes").replaceChildren(...sliders.map((slider, at) => {
    const [key] = legendItems([{ label: routeName(at), colour: PALETTE[at], width: 5 }]);
    const cost = element("span", { className: "cost" }, turns.length ? `cost ${tripCost(turns.at(-1).costs[at])} last round` : "");
    const pick = (route) => () => {
      pickedRoute = route;
      showMap();
    };
    slider.onfocus = pick(at);
    return element("label", { className: "route", onpointerenter: pick(at), onpointerleave: pick(null) },
      element("span", { className: "legend" }, key, cost), element("span", { className: "slider" }, slider, element("output")));
  }));
}

function showCharts() {
  if (!state.you?.turns.length) return;
  if (redrawCharts.length > 0) return redrawCharts.forEach((redraw) => redraw());
  const chart = (id, title, y, factor = 1) => addFigure(byId("charts"), {
    id, title,
    build: () => curves(state.you.shares.map((_, at) => ({
      label: routeName(at), dots: true, ...nthStyle(at),
      points: state.you.turns.map((turn, round) => ({ x: round + 1, y: factor * turn[id][at] })),
    })), { label: "Round", whole: true }, y),
  });
  redrawCharts = [
    chart("costs", "Your routes' costs", { label: `Cost, ${tripUnit.name}` }, tripUnit.factor),
    chart("shares", "Your splits", { label: "Share", zero: true, say: percent }),
  ];
}

function showSeats() {
  const row = (seat, at) => [
    `${seat.name ?? "Bot"}${at === state.you?.index ? " (you)" : ""}`,
    `${seat.origin} → ${seat.destination}`,
    state.is_open && seat.name ? (seat.has_moved ? "yes" : "not yet") : "",
    seat.cost == null ? "" : tripCost(seat.cost),
  ];
  byId("seats").replaceChildren(tableOf(["Player", "Trips", "Moved", "Last cost"], state.seats.map(row)));
}

async function show(next) {
  if (JSON.stringify(next) === JSON.stringify(state)) return;
  const isNewRound = next.rounds_played !== state?.rounds_played || next.you?.index !== state?.you?.index;
  if (isNewRound) links = await call("links");
  state = next;
  const round = state.rounds_played + 1;
  byId("status").textContent = state.is_open ? `Round ${round} is under way` : `Waiting for round ${round}`;
  byId("advance").textContent = `${state.is_open ? "End" : "Start"} round ${round}`;
  [byId("host").hidden, byId("move").hidden] = [!state.is_host, !state.you];
  byId("join").hidden = Boolean(hostKey || state.you);
  byId("send").disabled = !state.is_open;
  if (hostKey && !state.is_host) complain("This is not the host's address for this game. Use the one that the server printed.");
  showSeats();
  if (isNewRound) {
    if (state.you) showRoutes(state.you);
    showMap();
    showCharts();
  }
  if (state.you) showSplit();
}

/** Requests go one at a time, so that an old answer never replaces a newer one. */
let queue = Promise.resolve();
const inTurn = (task, onFailure) => (queue = queue.then(task).catch(onFailure));

/** A handler that sends a request for the round that is on show. */
const sending = (request) => (event) => {
  event.preventDefault();
  complain("");
  const shown = { round: state.rounds_played + 1, isOpen: state.is_open };
  inTurn(async () => show(await request(shown)), (error) => complain(error.message));
};

byId("join").onsubmit = sending(async () => {
  localStorage.setItem("wardrop-key", (await call("join", { name: byId("name").value })).key);
  return call("state");
});
byId("move").onsubmit = sending(({ round }) => call("move", { round, shares: split() }));
byId("advance").onclick = sending(({ round, isOpen }) => call(isOpen ? "end" : "start", { round }));

const UNREACHABLE = "The server cannot be reached. Nothing is lost, and this page keeps trying.";
async function poll() {
  await inTurn(async () => {
    await show(await call("state"));
    if (byId("problem").textContent === UNREACHABLE) complain("");
  }, (error) => {
    console.error(error);
    complain(UNREACHABLE);
  });
  setTimeout(poll, POLL_MILLISECONDS);
}
await poll();
document.body.dataset.ready = true;
