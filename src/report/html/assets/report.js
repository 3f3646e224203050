// Puts the report together.

const LISTED_ROW_LIMIT = 200;

/** A table's columns that are not blank, each given as [column, heading, format]. */
function addListing(title, table, columns) {
  const [rows, shown] = [rowsOf(table), columns.filter(([column]) => table[column]?.some((value) => value != null))];
  const cells = rows.slice(0, LISTED_ROW_LIMIT).map((row) => shown.map(([column, , say]) => say(row[column])));
  const rest = rows.length > cells.length ? `The other ${amount(rows.length - cells.length)} rows are in the CSV file.` : null;
  byId("listing").append(element("h2", {}, title), tableOf(shown.map((column) => column[1]), cells), element("p", { className: "note" }, rest));
}

if (data.atlas && tables.links) showNetwork();
for (const figure of FIGURES.flatMap((figures) => figures())) addFigure(byId("charts"), figure);

// The two charts of a pair's routes show the same pair.
const pairPickers = [...document.querySelectorAll("#shares select, #losses select")];
for (const picker of pairPickers) {
  picker.addEventListener("change", () => pairPickers.forEach((other) => Object.assign(other, { value: picker.value }).onchange()));
}

if (summary.sweep) {
  const detour = (ratio) => percent(ratio == null ? null : ratio - 1);
  addListing("Every run", tables.sweep, [
    ...summary.sweep.keys.map((key) => [key, key, String]),
    ["gap_closed", "Recovered over the days", percent], ["gap_closed_settled", "Once settled", percent],
    ["seconds_saved", "Seconds saved", amount], ["mean_potential", "Mean potential", amount],
    ["mean_detour", "Mean detour", detour], ["worst_detour", "Worst detour", detour],
    ["mean_total_cost", `Daily cost, ${totalUnit.name}`, (cost) => amount(cost * totalUnit.factor)],
    ["final_relative_gap", "Final gap", amount],
  ]);
}
if (summary.fit) {
  addListing("Every player", tables.players, [["player", "Player", String], ["scale", "Scale", amount], ["decay", "Decay", amount], ["days_used", "Days used", amount]]);
}
document.body.dataset.ready = true;
