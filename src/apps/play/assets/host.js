// What the whole class sees, and the host's controls.

const ROUND = { label: "Round", whole: true };
const TRIP_COST = { label: `Cost of a trip, ${tripUnit.name}` };

const peopleOf = (state) => state.seats.filter((seat) => seat.name !== null);

function classFigures({ mean_costs }) {
  const points = mean_costs.map((cost, round) => ({ x: round + 1, y: cost * tripUnit.factor }));
  const level = (cost) => [1, Math.max(2, points.length)].map((x) => ({ x, y: cost * tripUnit.factor }));
  const { equilibrium, optimum } = data.targets;
  const note = `The mean over all seats. If each looks after itself, it tends to ${tripCost(equilibrium)}. `
    + `Working together, the seats could reach ${tripCost(optimum)}.`;
  return lineFigure("class", "The class's cost", note, [
    { label: "The class", points, dots: true, ...nthStyle(0) },
    { label: "Equilibrium", points: level(equilibrium), ...EQUILIBRIUM_STYLE },
    { label: "Optimum", points: level(optimum), ...OPTIMUM_STYLE },
  ], ROUND, TRIP_COST);
}

/** Each button has a place of its own, so that a double click cannot both start and end a round. */
function showHost(state) {
  const [round, people] = [state.rounds_played + 1, peopleOf(state)];
  Object.assign(byId("start"), { textContent: `Start round ${round}`, disabled: state.is_open });
  Object.assign(byId("end"), { textContent: `End round ${round}`, disabled: !state.is_open });
  byId("moved").textContent = state.is_open && people.length > 0
    ? `${d3.sum(people, (seat) => seat.has_moved)} of ${people.length} players have moved.`
    : `${people.length} of ${state.seats.length} seats are taken; bots play the rest.`;
}

function showSeats(state) {
  const button = (value, label, name) => element("button", { value, name, ariaLabel: `${label} the seat of ${name}` }, label);
  const row = (seat, at) => [
    `${seat.name ?? "Bot"}${at === state.you?.index ? " (you)" : seat.awaits_return ? " (to rejoin)" : ""}`,
    placesOf(seat).join(" → "),
    state.is_open && seat.name ? (seat.has_moved ? "yes" : "not yet") : "",
    seat.cost == null ? "" : tripCost(seat.cost),
    ...(state.is_host ? [seat.name ? element("span", {}, button("restore", "Restore", seat.name), " ", button("free", "Free", seat.name)) : ""] : []),
  ];
  const headings = ["Player", "Trips", "Moved", `Last cost, ${tripUnit.name}`, ...(state.is_host ? ["Seat"] : [])];
  byId("seats").replaceChildren(tableOf(headings, state.seats.map(row)));
}
