// The game's loop. The server holds the game; the browser holds only its key, its sliders and one
// request that has not been answered.

const POLL_MILLISECONDS = 700;

let state = null;
let isReachable = true;
/** The request to repeat until the server answers it: {path, body, isDone(state)}. */
let pending = null;
/** The last split that this tab sent, to tell it from another tab's. */
let lastSent = null;
/** What went wrong, for as long as `holds(state)`. */
let complaint = null;

function complain(text, holds) {
  complaint = { text: `${text[0].toUpperCase()}${text.slice(1)}.`, holds };
}

const whileSame = (partOf) => {
  const part = JSON.stringify(partOf(state));
  return (later) => JSON.stringify(partOf(later)) === part;
};
const whileRoundLasts = () => whileSame(({ rounds_played, is_open }) => [rounds_played, is_open]);

/** Redraws what can change without a new state from the server. */
function showStatus() {
  if (complaint && !complaint.holds(state)) complaint = null;
  const waiting = pending ? " What you sent will go through once it can." : "";
  const text = isReachable ? complaint?.text ?? state?.notice : `The server cannot be reached, and this page keeps trying.${waiting}`;
  Object.assign(byId("problem"), { textContent: text ?? "", hidden: !text });
  if (state?.you) showSplit(state, Boolean(pending));
}

function showVacancies() {
  const returning = state.seats.filter((seat) => seat.awaits_return).map((seat) => seat.name);
  byId("returning").replaceChildren(...returning.map((value) => element("option", { value })));
  byId("vacancies").textContent = `${state.seats.length - peopleOf(state).length} seats are free. `
    + (returning.length ? `Seats are kept for ${returning.join(", ")}: join under the same name.` : "If you lost your seat, ask the host to restore it.");
}

function show(next) {
  // Another game has other roads and seats, which come with its page.
  if (next.game !== data.game) return location.reload();
  // Answers can overtake each other.
  if (next.version < state?.version || JSON.stringify(next) === JSON.stringify(state)) return;
  const [before, { you }] = [state, next];
  state = next;
  if (hostKey() && !state.is_host) {
    forgetHostKey();
    complain("this is not the host's address for this game; to host, use the one that the server printed", (later) => !later.you);
  }
  if (before?.you && !you) complain("the host has released your seat, so join again to play on", (later) => !later.you);
  const round = state.rounds_played + 1;
  byId("status").textContent = state.is_open ? `Round ${round} is under way` : `Waiting for round ${round}`;
  document.body.dataset.role = state.is_host ? "host" : you ? "player" : "visitor";
  for (const [id, isShown] of [["host", state.is_host], ["aim", !state.is_host], ["move", you], ["join", !state.is_host && !you]]) {
    byId(id).hidden = !isShown;
  }
  showHost(state);
  showSeats(state);
  showVacancies();

  const isNewSeat = !before || you?.index !== before.you?.index;
  if (isNewSeat) {
    showSeatOnMap(you?.seat);
    if (you) addSliders(state);
  } else if (you && !isSameSplit(you.shares, before.you.shares) && !isSameSplit(you.shares, lastSent)) {
    setSplit(you.shares);
    [pending, lastSent] = [null, null];
    complain("a newer split was sent from another tab, and the sliders now show it", whileRoundLasts());
  }
  if (isNewSeat || state.rounds_played !== before.rounds_played) {
    ["class-chart", "charts"].forEach((id) => byId(id).replaceChildren());
    const figures = [...(you ? playerFigures(you) : []), ...(state.is_host || state.rounds_played > 0 ? classFigures(state) : [])];
    figures.forEach((figure) => addFigure(byId(state.is_host ? "class-chart" : "charts"), figure));
  }
}

/** The server's answer to a request, which may be a refusal. */
async function attempt(request) {
  request.isUnderWay = true;
  try {
    return await call(request.path, request.body);
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  } finally {
    request.isUnderWay = false;
  }
}

/** Sends the pending request, if one is waiting, and brings the page up to date. */
async function exchange() {
  const request = pending?.isUnderWay ? null : pending;
  try {
    const answer = request && (await attempt(request));
    const isRefused = answer instanceof Refusal;
    show(answer && !isRefused ? answer : await call("state"));
    if (request && pending === request) {
      pending = null;
      // A repeat is refused if the first try arrived and only its answer was lost.
      if (isRefused && !request.isDone(state)) complain(request.explain?.(state) ?? answer.message, whileRoundLasts());
    }
    isReachable = true;
    refreshLinks(state.rounds_played);
  } catch (error) {
    isReachable = false;
    if (!["TypeError", "TimeoutError", "AbortError"].includes(error.name)) console.error(error);
  }
  showStatus();
}

function send(request) {
  if (pending?.path === request.path && JSON.stringify(pending.body) === JSON.stringify(request.body)) return;
  [pending, complaint] = [request, null];
  showStatus();
  exchange();
}

byId("move").oninput = showStatus;
byId("move").onsubmit = (event) => {
  event.preventDefault();
  const [round, shares] = [state.rounds_played + 1, split()];
  const isOver = (later) => later.rounds_played >= round;
  lastSent = shares;
  send({
    path: "move",
    body: { round, shares, after_moves: state.you.moves },
    isDone: (later) => isSameSplit(shares, (isOver(later) ? later.you?.turns[round - 1] : later.you)?.shares),
    explain: (later) => (isOver(later) ? `round ${round} ended before your split arrived` : null),
  });
};

byId("start").onclick = () => {
  const round = state.rounds_played + 1;
  send({ path: "start", body: { round }, isDone: (later) => later.is_open || later.rounds_played >= round });
};
byId("end").onclick = () => {
  const [round, people] = [state.rounds_played + 1, peopleOf(state)];
  const isUnplayed = people.length > 0 && !people.some((seat) => seat.has_moved);
  if (isUnplayed && !confirm(`Nobody has moved. End round ${round} all the same?`)) return;
  send({ path: "end", body: { round }, isDone: (later) => later.rounds_played >= round });
};
byId("seats").onclick = ({ target: { value: path, name } }) => {
  const question = {
    free: `Give the seat of ${name} to a bot?`,
    restore: `Sign ${name} out, and keep the seat for whoever next joins under that name?`,
  }[path];
  if (question && confirm(question)) send({ path, body: { name }, isDone: (later) => later.seats.every((seat) => seat.name !== name) });
};

// A join is not repeated: if only its answer was lost, the seat is taken already.
byId("name").oninput = () => {
  complaint = null;
  showStatus();
};
byId("join").onsubmit = async (event) => {
  event.preventDefault();
  const [name, button] = [byId("name").value.trim(), byId("join").querySelector("button")];
  button.disabled = true;
  try {
    keepPlayerKey(await call("join", { name }));
  } catch (error) {
    const obstacles = ({ seats, you }) => [Boolean(you), seats.every((seat) => seat.name), seats.some((seat) => seat.name === name && !seat.awaits_return)];
    await exchange();
    complain(error instanceof Refusal ? error.message : "no answer came, so press Join again", whileSame(obstacles));
  }
  await exchange();
  button.disabled = false;
};

async function poll() {
  await exchange();
  setTimeout(poll, POLL_MILLISECONDS);
}
await poll();
document.body.dataset.ready = true;
