// Flows against counts: a scatter, and the map's layers of the misfit.

/** Each set of counted links that the map can show, as {id, name, byLink}. A fit leads with its test. */
const misfits = [["held_out_misfit", "Held-out counts"], ["misfit", tables.held_out_misfit ? "Fitted counts" : "Against counts"]]
  .filter(([id]) => tables[id])
  .map(([id, name]) => ({ id, name, byLink: d3.index(rowsOf(tables[id]), (row) => row.link_id) }));

function misfitLayer({ name, byLink }) {
  const labels = ["too low, GEH over 10", "low, GEH 5 to 10", "GEH below 5", "high, GEH 5 to 10", "too high, GEH over 10"];
  const classOf = ({ flow, count, geh }) => d3.bisectRight([-10, -5, 5, 10], Math.sign(flow - count) * geh);
  const most = d3.max(byLink.values(), (row) => row.count) || 1;
  return (isDark) => {
    const colours = changeColours(isDark).with(2, PALETTE[2]);
    const keys = labels.map((label, at) => ({ label, colour: colours[at], width: 5, rank: 1 + Math.abs(at - 2) }));
    return {
      title: `${name}: the model's flow is`,
      keys: [...keys, { label: "not counted", colour: quietColour(isDark), rank: 0 }],
      keyOf: (link) => (byLink.has(link) ? classOf(byLink.get(link)) : keys.length),
      weightOf: (link) => (byLink.has(link) ? 0.45 + (0.55 * byLink.get(link).count) / most : 0.01),
    };
  };
}

function countDetails(link) {
  const rows = misfits.map(({ name, byLink }) => [name, byLink.get(link)]).filter(([, row]) => row);
  return rows.map(([name, { flow, count, geh }]) => [name, `${amount(flow)} for a count of ${amount(count)}, GEH ${amount(Number(geh.toFixed(1)))}`]);
}

function countScatter() {
  const rows = rowsOf(tables.validation);
  if (rows.length === 0) return [];
  const columns = new Map(summary.calibration ? [["Held out", "held_out_flow"], ["Fitted", "flow"], ["Prior", "prior_flow"]] : [["Model", "flow"]]);
  const domain = [0, d3.max(rows, (row) => d3.max(["count", ...columns.values()], (column) => row[column])) || 1];
  const build = ([choice = "Model"]) => {
    const y = columns.get(choice);
    const title = (row) => `${linkName(data.atlas, row.link_id)}\nLine ${row.line}\nCount: ${amount(row.count)}\nFlow: ${amount(row[y])}`;
    return {
      height: 380,
      marginRight: 28,
      keys: [{ label: "Flow equals count", colour: GREY, dash: "6 3", width: 1.3 }],
      x: { label: "Count", domain, nice: true, ticks: 6, grid: true },
      y: { label: "Modelled flow", domain, nice: true, ticks: 6 },
      marks: [
        Plot.line(domain.map((end) => [end, end]), { stroke: GREY, strokeDasharray: "6 3" }),
        Plot.dot(rows, { x: "count", y, fill: PALETTE[0], fillOpacity: 0.6, r: 2.8, title, tip: true }),
      ],
    };
  };
  const note = summary.calibration ? "Each dot is a count. A held-out flow comes from a fit that did not see that site." : "Each dot is a count.";
  return [{ id: "counts", title: "Flows against counts", note, choices: columns.size > 1 ? [[...columns.keys()]] : [], build }];
}
