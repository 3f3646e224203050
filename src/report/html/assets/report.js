// Puts the report's charts together.

const FIGURES = [countScatter, costByDay, gapFigure, timeOfDay, playersPotential, fairness, routeChoices, regretFigure, sweepFigures, fittedRates];
for (const figure of FIGURES.flatMap((figures) => figures())) addFigure(byId("charts"), figure);

// The two charts of a pair's routes show the same pair and the same days.
for (const pickers of d3.zip(...["shares", "losses"].map((id) => [...document.querySelectorAll(`#${id} select`)]))) {
  for (const picker of pickers) {
    picker.addEventListener("change", () => pickers.forEach((other) => Object.assign(other, { value: picker.value }).onchange()));
  }
}
document.body.dataset.ready = true;
