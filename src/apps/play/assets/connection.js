// Requests to the game's server, and the keys that go with them.

const PATIENCE_MILLISECONDS = 4000;

// The host's key arrives in the address, which an audience can read. It moves to this tab's own
// storage, so the same browser can also play in another tab.
const keyInAddress = new URLSearchParams(location.hash.slice(1)).get("host");
if (keyInAddress) sessionStorage.setItem("wardrop-host", keyInAddress);
history.replaceState(null, "", location.pathname);
addEventListener("hashchange", () => location.reload());

const hostKey = () => sessionStorage.getItem("wardrop-host");
const forgetHostKey = () => sessionStorage.removeItem("wardrop-host");
/** Each game has a key of its own, so another game at this address cannot displace it. */
const playerKey = () => localStorage.getItem(`wardrop-key-${data.game}`);
const keepPlayerKey = ({ game, key }) => localStorage.setItem(`wardrop-key-${game}`, key);

/** The server's answer that it will not do something. Any other error means that no answer came. */
class Refusal extends Error {}

async function call(path, body, patience = PATIENCE_MILLISECONDS) {
  const response = await fetch(`api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${hostKey() ?? playerKey() ?? ""}`, "Content-Type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(patience),
  });
  if (!response.ok) throw new Refusal(await response.text());
  return response.json();
}
