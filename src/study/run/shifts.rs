//! Who is asked to shift their departure once the drivers have settled, and what that costs them.

use super::replication::{DayFigures, Replication, Replications};
use crate::io::table::Table;
use crate::math::vector::mean;
use crate::simulation::{VehicleDay, World};
use crate::study::results::summary::{DepartureScore, Shifted};

/// A shorter shift is only rounding.
const LEAST_SHIFT_S: f64 = 1.0;
/// A trip loses if it costs this part more than without control.
const LEAST_LOSS: f64 = 0.01;

/// A recruit who leaves at another time than usual. All times and costs are in seconds.
struct ShiftedTrip {
    /// Its pair and period.
    pair: usize,
    usual_s: f64,
    shift_s: f64,
    schedule_cost_s: f64,
    /// The mean of its pair and period without control, and its own with it.
    before_s: f64,
    after_s: f64,
}

fn settled_day(runs: &[Replication]) -> Option<&VehicleDay> {
    let day = runs[0].settled_traffic.as_ref()?.vehicles.as_deref()?;
    (day.unfinished() == 0 && !day.fleet.schedules.is_empty()).then_some(day)
}

/// Those of the first settled loading, by pair and period.
fn shifted_trips(world: &World, runs: &Replications) -> Option<Vec<ShiftedTrip>> {
    let (day, none) = (settled_day(&runs.with)?, settled_day(runs.baselines())?);
    let (seconds, before) = (
        world.game.network().units.seconds?,
        none.costs_by_pair(world.game.demand().pairs().len()),
    );
    let trip = |index: usize| {
        let (vehicle, usual_s) = (day.fleet.vehicles[index], day.fleet.schedules[index].usual_s);
        let (pair, shift_s) = (day.pairs[index] as usize, vehicle.depart_s - usual_s);
        let [cars, cost] = before[pair][0];
        (vehicle.is_controlled && shift_s.abs() >= LEAST_SHIFT_S && cars > 0.0).then(|| {
            ShiftedTrip {
                pair,
                usual_s,
                shift_s,
                schedule_cost_s: day.fleet.schedule_cost_s(index, day.loading.arrivals[index]),
                before_s: seconds * cost / cars,
                after_s: seconds * day.trip_costs[index],
            }
        })
    };
    Some((0..day.pairs.len()).filter_map(trip).collect())
}

fn mean_of(trips: &[ShiftedTrip], figure: impl Fn(&ShiftedTrip) -> f64) -> f64 {
    trips.iter().map(figure).sum::<f64>() / trips.len() as f64
}

fn summarise(trips: &[ShiftedTrip]) -> Option<Shifted> {
    Some(Shifted {
        largest_shift_s: trips.iter().map(|trip| trip.shift_s.abs()).reduce(f64::max)?,
        trips: trips.len(),
        share_losing: mean_of(trips, |trip| {
            f64::from(trip.after_s > (1.0 + LEAST_LOSS) * trip.before_s)
        }),
        mean_shift_s: mean_of(trips, |trip| trip.shift_s.abs()),
        mean_schedule_cost_s: mean_of(trips, |trip| trip.schedule_cost_s),
        mean_cost_before_s: mean_of(trips, |trip| trip.before_s),
        mean_cost_after_s: mean_of(trips, |trip| trip.after_s),
    })
}

/// Nothing if all departures are fixed, or if some trip did not finish.
pub fn score(world: &World, runs: &Replications) -> Option<DepartureScore> {
    let split = |runs: &[Replication]| {
        let settled = || runs.iter().flat_map(|run| &run.settled).filter_map(DayFigures::events);
        let trip: Vec<_> =
            settled().map(|events| events.mean_trip_seconds).collect::<Option<_>>()?;
        let schedule: Vec<_> =
            settled().map(|events| events.mean_schedule_cost_seconds).collect::<Option<_>>()?;
        Some([mean(&trip), mean(&schedule)])
    };
    let (earlier, later): (Vec<_>, Vec<_>) =
        shifted_trips(world, runs)?.into_iter().partition(|trip| trip.shift_s < 0.0);
    let (with, without) = (split(&runs.with)?, split(runs.baselines())?);
    Some(DepartureScore {
        mean_trip_seconds: with[0],
        mean_schedule_cost_seconds: with[1],
        none_mean_trip_seconds: without[0],
        none_mean_schedule_cost_seconds: without[1],
        earlier: summarise(&earlier),
        later: summarise(&later),
    })
}

/// `shifts.csv`: a row for each pair, period and direction.
pub fn table(world: &World, runs: &Replications) -> Option<Table> {
    let mut trips = shifted_trips(world, runs).filter(|trips| !trips.is_empty())?;
    let key = |trip: &ShiftedTrip| (trip.pair, trip.shift_s > 0.0);
    trips.sort_by_key(key);
    let rows: Vec<_> = trips.chunk_by(|a, b| key(a) == key(b)).collect();
    let column =
        |figure: fn(&ShiftedTrip) -> f64| rows.iter().map(move |trips| mean_of(trips, figure));
    let table = Table::default()
        .ends(world.game.demand(), rows.iter().map(|trips| trips[0].pair))
        .numbers("usual_depart_s", column(|trip| trip.usual_s))
        .counts("trips", rows.iter().map(|trips| trips.len()))
        .numbers("shift_s", column(|trip| trip.shift_s))
        .numbers("schedule_cost_s", column(|trip| trip.schedule_cost_s))
        .numbers("cost_before_s", column(|trip| trip.before_s))
        .numbers("cost_after_s", column(|trip| trip.after_s));
    Some(table)
}
