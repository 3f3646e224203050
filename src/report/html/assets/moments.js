// The moments that the map's slider reaches: some of the days, and on vehicles the last day's periods.
// A moment is {label, day, links}, and a period also has `seconds`, its start and its end.

const { summary, tables } = data;
const isControlled = Boolean(summary.control) && summary.control.policy !== "none";
const lastDay = summary.learning?.days ?? 1;

/** A time before the start of the day, which shifted or chosen departures can have, has a minus sign. */
const clock = (seconds) => (seconds < 0 ? `−${clockFace(-seconds)}` : clockFace(seconds));
const clockFace = (seconds) => [seconds / 3600, (seconds / 60) % 60].map((part) => d3.format("02d")(Math.floor(part))).join(":")
  + (seconds % 60 ? `:${d3.format("02d")(Math.floor(seconds % 60))}` : "");

/** Each sampled day, with its columns of links. Only the last has costs. */
function dayMoments() {
  const { links } = tables;
  const { capacity, free_flow_time } = links;
  const moments = data.frames.map(([day, frame]) => ({ label: `Day ${day}`, day, links: { capacity, free_flow_time, ...frame } }));
  const last = moments.pop();
  // Finite players never rest, so their map is of the mean over time, and not of the last instant.
  const means = links.mean_flow ? { flow: links.mean_flow, cost: links.cost_at_mean_flow } : {};
  const label = links.mean_flow ? "Mean over time" : last?.label;
  return [...moments, { label, day: lastDay, links: { ...links, ...means, capacity: last?.links.capacity ?? capacity } }];
}

/** Each period of the last day that has traffic, with the capacity that falls in it. */
function periodMoments() {
  const { links, link_periods: rows } = tables;
  if (!rows) return [];
  const capacity = links.capacity.map((whole) => whole && whole * data.period_part);
  const groups = d3.sort(d3.group(d3.range(rows.link_id.length), (row) => rows.start_s[row]), ([start]) => start);
  return groups.map(([start, group]) => {
    // Sparse, since most links are empty in most periods.
    const spread = (column) => [column, Object.fromEntries(group.map((row) => [rows.link_id[row], rows[column][row]]))];
    const measured = Object.fromEntries(["flow", "queue", "origin_queue", "travel_time_s"].map(spread));
    const seconds = [start, start + data.period_s];
    const label = `${summary.learning ? `Day ${lastDay}, ` : ""}${seconds.map(clock).join(" to ")}`;
    return { label, day: lastDay, seconds, links: { capacity, free_flow_time: links.free_flow_time, ...measured } };
  });
}

/** The closures and changes of capacity that hold for some part of a moment. */
function disruptionsAt({ day, seconds }) {
  const overlaps = (own) => !own || !seconds || (own[0] < seconds[1] && seconds[0] < own[1]);
  return data.disruptions.filter((one) => one.first_day <= day && day <= one.last_day && overlaps(one.seconds));
}

const describeDisruption = ({ factor, seconds }) =>
  `${factor === 0 ? "closed" : `${percent(factor)} of its capacity`}${seconds ? `, ${seconds.map(clock).join(" to ")}` : ""}`;
