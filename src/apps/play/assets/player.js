// A player's sliders and charts.

let sliders = [];

const split = () => sliders.map((slider) => slider.valueAsNumber / d3.sum(sliders, (other) => other.valueAsNumber));
const isSameSplit = (a, b) => Boolean(a && b) && a.every((share, at) => Math.abs(share - b[at]) < 1e-9);
const setSplit = (shares) => sliders.forEach((slider, at) => (slider.value = shares[at]));

/** Lets the other sliders give way to one, in proportion, so that the shares add up. */
function balance(moved) {
  const others = sliders.filter((slider) => slider !== moved);
  const [total, left] = [d3.sum(others, (slider) => slider.valueAsNumber), 1 - moved.valueAsNumber];
  for (const slider of others) slider.value = total > 0 ? (left * slider.valueAsNumber) / total : left / others.length;
}

/** Makes a slider for each of the seat's routes. */
function addSliders({ you: { index, seat, shares }, seats }) {
  byId("brief").textContent = `You route ${amount(seat.trips)} trips from ${placesOf(seats[index]).join(" to ")}.`;
  sliders = shares.map((value) => element("input", { type: "range", min: 0, max: 1, step: "any", value }));
  byId("routes").replaceChildren(...sliders.map((slider, at) => {
    slider.oninput = () => {
      balance(slider);
      pickRoute(at);
    };
    slider.onfocus = () => pickRoute(at);
    slider.onblur = () => pickRoute(null);
    // A finger leaves as soon as it lifts, so its route stays picked until another is.
    const onpointerleave = ({ pointerType }) => pointerType === "mouse" && pickRoute(null);
    const [key] = legendItems([{ ...roads.routes[at], width: 5 }]);
    return element("label", { className: "route", onpointerenter: () => pickRoute(at), onpointerleave },
      element("span", { className: "legend" }, key, element("span", { className: "cost" })),
      element("span", { className: "slider" }, slider, element("output")));
  }));
}

/** Shows the sliders' shares, the routes' last costs, and whether the server has this split. */
function showSplit({ you, is_open }, isSending) {
  const [shares, last] = [split(), you.turns.at(-1)];
  [...byId("routes").children].forEach((row, at) => {
    row.querySelector("output").textContent = percent(shares[at]);
    row.querySelector(".cost").textContent = last ? `took ${tripCost(last.costs[at])} ${tripUnit.name.replace("minutes", "min")}` : "";
  });
  const whenKept = you.moves > 0 ? "Sent." : is_open ? "This is played unless you send another." : "Wait for the host to start the round.";
  byId("sent").textContent = isSending ? "Sending…" : isSameSplit(shares, you.shares) ? whenKept : "Not sent yet.";
  byId("send").disabled = !is_open;
}

function playerFigures({ turns }) {
  const byRoute = (column, factor) => roads.routes.map(({ label, colour }, at) => ({
    label, colour, dots: true,
    points: turns.map((turn, round) => ({ x: round + 1, y: factor * turn[column][at] })),
  }));
  return [
    ...lineFigure("costs", "Your routes' costs", "", byRoute("costs", tripUnit.factor), ROUND, TRIP_COST),
    ...lineFigure("shares", "Your splits", "", byRoute("shares", 1), ROUND, { label: "Share", zero: true, say: percent }),
  ];
}
