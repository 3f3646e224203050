//! The figures and the tables of a day that was driven.

use std::sync::Arc;

use super::summary::{Events, VehicleTotals};
use super::tables;
use crate::equilibrium::dynamic::{mean_schedule_cost_seconds, mean_trip_seconds};
use crate::io::table::Table;
use crate::model::delay::DelayFunction;
use crate::model::network::{LinkId, Network};
use crate::routing::game::Game;
use crate::vehicles::{Fleet, LinkPeriods, Log, NetworkLoading, Roadways, Schedule, Vehicle};

pub fn events(fleet: &Fleet, loading: &NetworkLoading) -> Events {
    let vehicles = loading.arrivals.len();
    let arrived = loading.arrivals.iter().filter(|arrival| arrival.is_finite()).count();
    Events {
        vehicles,
        arrived,
        unfinished: vehicles - arrived,
        forced: loading.forced,
        link_traversals: loading.link_traversals,
        mean_trip_seconds: (arrived == vehicles && arrived > 0)
            .then(|| mean_trip_seconds(fleet, loading)),
        mean_schedule_cost_seconds: mean_schedule_cost_seconds(fleet, loading)
            .filter(|_| arrived == vehicles && arrived > 0),
        all_days: None,
        settled: None,
        control: None,
    }
}

impl VehicleTotals {
    pub(crate) fn of<'a>(loadings: impl IntoIterator<Item = &'a Events>) -> Self {
        loadings.into_iter().fold(Self::default(), |sums, loading| Self {
            loadings: sums.loadings + 1,
            vehicles: sums.vehicles + loading.vehicles,
            unfinished: sums.unfinished + loading.unfinished,
            forced: sums.forced + loading.forced,
            loadings_with_unfinished: sums.loadings_with_unfinished
                + usize::from(loading.unfinished > 0),
            loadings_with_forced: sums.loadings_with_forced + usize::from(loading.forced > 0),
        })
    }

    pub(crate) fn warnings(&self) -> impl Iterator<Item = String> {
        let on = |count: usize| match self.loadings {
            1 => String::new(),
            all => format!(" on {count} of the {all} days simulated,"),
        };
        let unfinished = (self.unfinished > 0).then(|| {
            let (count, on) = (self.unfinished, on(self.loadings_with_unfinished));
            format!("{count} vehicles had not arrived when the day ended,{on} so no mean or saving that needs their trips is given")
        });
        let forced = (self.forced > 0).then(|| {
            format!(
                "there was gridlock,{} which took {} forced moves",
                on(self.loadings_with_forced),
                self.forced
            )
        });
        unfinished.into_iter().chain(forced)
    }
}

/// A link's vehicles, and their mean time on it, over some periods.
pub fn link_time(
    roadways: &Roadways,
    log: &Log,
    link: LinkId,
    periods: std::ops::Range<usize>,
) -> (f64, f64) {
    let (entered, seconds) = periods
        .map(|period| log.on(link, period))
        .fold((0.0, 0.0), |sums, part| (sums.0 + part.entered, sums.1 + part.seconds));
    (entered, if entered > 0.0 { seconds / entered } else { roadways.free_time(link) })
}

/// The table of links for one day of vehicles.
pub fn links(game: &Game, roadways: &Roadways, log: &Log) -> Table {
    let of_link = |link: LinkId| {
        let (entered, seconds) = link_time(roadways, log, link, 0..log.periods());
        (entered, seconds / roadways.seconds + game.costs().fixed()[link.index()])
    };
    let (flows, costs): (Vec<_>, Vec<_>) =
        game.network().graph().edge_indices().map(of_link).unzip();
    let table = tables::links(game, &flows, None, &costs).with_roads(game.network());
    tables::with_load(table, game.network(), game.costs(), peak_load(game.network(), roadways, log))
}

/// A link's inflow over its capacity, in its busiest period.
pub fn peak_load(
    network: &Network,
    roadways: &Roadways,
    log: &Log,
) -> impl Fn(usize) -> Option<f64> {
    let part = log.period_s / roadways.settings.capacity_period_s;
    move |link| {
        let link = LinkId::new(link);
        let most =
            (0..log.periods()).map(|period| log.on(link, period).entered).fold(0.0, f64::max);
        Some(most / (part * network.graph()[link].delay.capacity()?))
    }
}

/// `link_periods`, `periods`, and on request `trips`. `baseline` is the same day without control.
pub fn of_day(
    network: &Network,
    roadways: &Roadways,
    (fleet, loading, log): (&Arc<Fleet>, &Arc<NetworkLoading>, &Log),
    baseline: Option<(&Fleet, &NetworkLoading, &Log)>,
) -> Vec<(&'static str, Table)> {
    let mut tables = vec![
        ("link_periods", link_periods(network, log)),
        ("periods", periods(network, fleet, (loading, log), baseline)),
    ];
    tables.extend(roadways.settings.per_trip.then(|| ("trips", trips(fleet, loading))));
    tables
}

fn link_periods(network: &Network, log: &Log) -> Table {
    let queued = |link, period| {
        log.on(link, period).queued_seconds + log.before(link, period).queued_seconds
    };
    let cells = network
        .graph()
        .edge_indices()
        .flat_map(|link| (0..log.periods()).map(move |period| (link, period)));
    let cells: Vec<_> = cells
        .filter(|&(link, period)| log.on(link, period).entered + queued(link, period) > 0.0)
        .collect();
    let measured = || cells.iter().map(|&(link, period)| log.on(link, period));
    Table::default()
        .links("link_id", cells.iter().map(|cell| cell.0))
        .counts("period", cells.iter().map(|cell| cell.1 + 1))
        .numbers("start_s", cells.iter().map(|cell| log.start_of(cell.1)))
        .numbers("flow", measured().map(|measured| measured.entered))
        .numbers("travel_time_s", measured().map(|measured| measured.seconds / measured.entered))
        .numbers("queue", measured().map(|measured| measured.queued_seconds / log.period_s))
        .numbers(
            "origin_queue",
            cells
                .iter()
                .map(|&(link, period)| log.before(link, period).queued_seconds / log.period_s),
        )
}

/// Departures, arrivals and queues in each period, beside those of any `baseline`.
pub fn periods(
    network: &Network,
    fleet: &Fleet,
    (loading, log): (&NetworkLoading, &Log),
    baseline: Option<(&Fleet, &NetworkLoading, &Log)>,
) -> Table {
    let period_s = log.period_s;
    let start_s = baseline.map_or(log.start_s, |none| none.2.start_s.min(log.start_s));
    let (log, none_log) =
        (&log.starting_at(start_s), baseline.map(|none| none.2.starting_at(start_s)));
    let (none_fleet, baseline) =
        (baseline.map(|none| none.0), baseline.map(|none| none.1).zip(none_log.as_ref()));
    let period_of = |time: f64| ((time - start_s) / period_s) as usize;
    let span = |(loading, log): (&NetworkLoading, &Log)| {
        let last =
            loading.arrivals.iter().copied().filter(|time| time.is_finite()).fold(0.0, f64::max);
        log.periods().max(1 + period_of(last))
    };
    let count = span((loading, log)).max(baseline.map_or(0, span));
    let per_period = |times: &mut dyn Iterator<Item = f64>| {
        let mut counts = vec![0.0; count];
        times.for_each(|time| {
            counts.get_mut(period_of(time)).into_iter().for_each(|count| *count += 1.0)
        });
        counts
    };
    // Per period, the mean number that queue anywhere, and at their origins.
    let queues = |log: &Log| -> (Vec<_>, Vec<_>) {
        let of_period = |period| {
            let (on, before) = network.graph().edge_indices().fold((0.0, 0.0), |sums, link| {
                (
                    sums.0 + log.on(link, period).queued_seconds,
                    sums.1 + log.before(link, period).queued_seconds,
                )
            });
            ((on + before) / period_s, before / period_s)
        };
        (0..count).map(of_period).unzip()
    };
    let (queue, origin_queue) = queues(log);
    let table = Table::default()
        .counts("period", 1..=count)
        .numbers("start_s", (0..count).map(|period| log.start_of(period)))
        .numbers("departed", per_period(&mut fleet.vehicles.iter().map(|vehicle| vehicle.depart_s)))
        .numbers("arrived", per_period(&mut loading.arrivals.iter().copied()))
        .numbers("queue", queue)
        .numbers("origin_queue", origin_queue);
    let table = none_fleet.filter(|none| !none.schedules.is_empty()).into_iter().fold(
        table,
        |table, none| {
            table.numbers(
                "none_departed",
                per_period(&mut none.vehicles.iter().map(|vehicle| vehicle.depart_s)),
            )
        },
    );
    baseline.into_iter().fold(table, |table, (none, none_log)| {
        table
            .numbers("none_arrived", per_period(&mut none.arrivals.iter().copied()))
            .numbers("none_queue", queues(none_log).0)
    })
}

/// Routes are spelt out only as each row is written.
pub fn trips(fleet: &Arc<Fleet>, loading: &Arc<NetworkLoading>) -> Table {
    let table = Table::default()
        .counts("vehicle", 1..=loading.arrivals.len())
        .numbers("depart_s", fleet.vehicles.iter().map(|vehicle| vehicle.depart_s))
        .numbers("arrive_s", loading.arrivals.iter().copied())
        .counts("controlled", fleet.vehicles.iter().map(|vehicle| vehicle.is_controlled.into()))
        .routes("links", fleet.clone())
        .entries("entry_s", loading.clone());
    let sizes = fleet.vehicles.iter().map(|vehicle| f64::from(vehicle.size));
    let table =
        if sizes.clone().all(|size| size == 1.0) { table } else { table.numbers("size", sizes) };
    if fleet.schedules.is_empty() { table } else { with_schedules(table, fleet, loading) }
}

/// Adds what a replay needs to work out each trip's schedule cost, and that cost.
fn with_schedules(table: Table, fleet: &Fleet, loading: &NetworkLoading) -> Table {
    let (schedules, vehicles) = (|| fleet.schedules.iter(), fleet.vehicles.iter());
    let shift_s = |(vehicle, schedule): (&Vehicle, &Schedule)| match vehicle.is_controlled {
        true => vehicle.depart_s - schedule.usual_s,
        false => 0.0,
    };
    // The costs were given as decimals, and are kept in single precision.
    let cost = |cost: f32| (f64::from(cost) * 1e6).round() / 1e6;
    let table = table.numbers("shift_s", vehicles.zip(schedules()).map(shift_s));
    let table = match fleet.chooses_departures() {
        true => table
            .numbers("wished_arrival_s", schedules().map(|own| own.arrive_s))
            .numbers("early", schedules().map(|own| cost(own.early)))
            .numbers("late", schedules().map(|own| cost(own.late))),
        false => table.numbers("shift_cost", schedules().map(|own| cost(own.late))),
    };
    let arrivals = loading.arrivals.iter().enumerate();
    table.numbers(
        "schedule_cost_s",
        arrivals.map(|(vehicle, &arrival)| fleet.schedule_cost_s(vehicle, arrival)),
    )
}

/// What one more car costs the others, for each link and period where it costs them anything.
pub fn externalities(network: &Network, seconds: &LinkPeriods) -> Table {
    let cells = network.graph().edge_indices().flat_map(|link| {
        seconds.of(link).iter().enumerate().map(move |(period, &value)| (link, period, value))
    });
    let cells: Vec<_> = cells.filter(|cell| cell.2 != 0.0).collect();
    Table::default()
        .links("link_id", cells.iter().map(|cell| cell.0))
        .counts("period", cells.iter().map(|cell| cell.1 + 1))
        .numbers(
            "start_s",
            cells.iter().map(|cell| seconds.start_s + cell.1 as f64 * seconds.period_s),
        )
        .numbers("externality_s", cells.iter().map(|cell| cell.2))
}
