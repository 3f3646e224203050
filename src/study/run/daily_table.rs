//! `days.csv`: the first replication's days, with means and their intervals if there are more.

use super::benchmarks::are_complete;
use super::replication::{Controlling, DayFigures, Replication, Replications};
use crate::io::table::Table;
use crate::simulation::{Conditions, World};
use crate::study::results::score::recruited_shares;
use crate::study::results::statistics::{Confidence, with_intervals};

pub fn days(world: &World, runs: &Replications, controlling: Option<Controlling>) -> Table {
    let (with, numbered) = (&runs.with[..], || (1..).zip(&runs.with[0].days));
    let shares = controlling
        .map(|own| (recruited_shares(world, own.control, own.plan), own.control.compliance));
    let controlled_share = |(day, figures): (usize, &DayFigures)| match (&figures.vehicles, &shares)
    {
        (Some(vehicles), _) => vehicles.1,
        (None, Some((shares, compliance))) => shares[day - 1] * compliance * figures.activity,
        (None, None) => 0.0,
    };
    let mut cars = 0.0;
    let per_trip = numbered().map(|(day, figures)| {
        if world.timeline.on(day).first_day == day {
            cars = world.on(day).volumes.iter().sum();
        }
        Some(figures.complete_cost()? / cars)
    });
    let benchmark = |cost: fn(&Conditions) -> f64| {
        (1..=world.days).map(move |day| are_complete(world.on(day)).then(|| cost(world.on(day))))
    };
    let table = Table::default()
        .counts("day", 1..=world.days)
        .numbers("total_cost", numbered().map(|(_, figures)| figures.complete_cost()))
        .numbers("potential", numbered().map(|(_, figures)| figures.potential))
        .numbers("relative_gap", numbered().map(|(_, figures)| figures.relative_gap))
        .numbers("controlled_share", numbered().map(controlled_share))
        .numbers("cost_per_trip", per_trip)
        .numbers("equilibrium_cost", benchmark(|day| day.equilibrium_cost))
        .numbers("optimum_cost", benchmark(|day| day.optimum_cost));

    let mut columns = DailyColumns { table, confidence: Confidence::new(with.len()) };
    columns.add_means("total_cost", with, |_, figures| figures.complete_cost());
    columns.add_means("relative_gap", with, |_, figures| figures.relative_gap);
    if world.has_vehicles() {
        columns.add("mean_trip_seconds", with, |_, figures| figures.events()?.mean_trip_seconds);
        if with[0].days[0]
            .events()
            .is_some_and(|events| events.mean_schedule_cost_seconds.is_some())
        {
            let arms = [("", Some(with)), ("none_", runs.without.as_deref())];
            for (prefix, runs) in
                arms.into_iter().filter_map(|(prefix, runs)| Some((prefix, runs?)))
            {
                let name = format!("{prefix}mean_schedule_cost_seconds");
                columns.add(&name, runs, |_, figures| figures.events()?.mean_schedule_cost_seconds);
            }
        }
        columns.add_counts("", with);
        runs.without.iter().for_each(|without| columns.add_counts("none_", without));
    } else {
        columns.add("potential_gap", with, |day, figures| {
            Some((figures.potential? - world.on(day).least_potential?).max(0.0))
        });
    }
    if controlling.is_some() {
        columns.add("none_total_cost", runs.baselines(), |_, figures| figures.complete_cost());
        columns.add("worst_detour", &with[..1], |_, figures| figures.worst_detour);
        columns.add("selfish_gap", with, |_, figures| figures.selfish_gap);
    }
    for (index, name) in runs.diagnostics.iter().enumerate() {
        columns.add(name, with, |_, figures| {
            figures.diagnostics.get(index).copied().filter(|value| value.is_finite())
        });
    }
    columns.table
}

struct DailyColumns {
    table: Table,
    confidence: Confidence,
}

impl DailyColumns {
    /// The first replication's figure, and its means.
    fn add(
        &mut self,
        name: &str,
        runs: &[Replication],
        figure: impl Fn(usize, &DayFigures) -> Option<f64>,
    ) {
        let first = (1..).zip(&runs[0].days).map(|(day, figures)| figure(day, figures));
        self.table = std::mem::take(&mut self.table).numbers(name, first);
        self.add_means(name, runs, figure);
    }

    /// A figure's means with their intervals, if there are several replications.
    fn add_means(
        &mut self,
        name: &str,
        runs: &[Replication],
        figure: impl Fn(usize, &DayFigures) -> Option<f64>,
    ) {
        if runs.len() == 1 {
            return;
        }
        let of_day = |day: usize| {
            let values: Option<Vec<_>> =
                runs.iter().map(|run| figure(day, &run.days[day - 1])).collect();
            values.map(|values| self.confidence.interval(&values))
        };
        let intervals: Vec<_> = (1..=runs[0].days.len()).map(of_day).collect();
        let names = ["mean", "low", "high"].map(|part| format!("{name}_{part}"));
        self.table = with_intervals(std::mem::take(&mut self.table), names, &intervals);
    }

    /// The first replication's unfinished trips and forced moves.
    fn add_counts(&mut self, prefix: &str, runs: &[Replication]) {
        let events = || runs[0].days.iter().filter_map(DayFigures::events);
        self.table = std::mem::take(&mut self.table)
            .counts(&format!("{prefix}unfinished"), events().map(|events| events.unfinished))
            .counts(&format!("{prefix}forced"), events().map(|events| events.forced as usize));
    }
}
