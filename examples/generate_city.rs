//! Writes a made-up city as TNTP files: a street grid with arterials, a river and a ring road.
//!
//! `cargo run --example generate_city -- networks 28` writes the city that ships with wardrop.
//! The second argument is the number of junctions along a side. Times are in minutes, lengths in
//! kilometres, and flows in cars an hour.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rand_distr::{Distribution, StandardUniform};

const BLOCK_KM: f64 = 0.45;
const ARTERIAL_SPACING: usize = 4;
const ZONE_SPACING: usize = 3;
const TRIPS_PER_ZONE: f64 = 1100.0;
/// Over this distance, a destination's appeal falls by a factor of e.
const TRIP_REACH_KM: f64 = 7.0;

/// Speed and capacity.
type Road = (f64, f64);
const STREET: Road = (30.0, 500.0);
const ARTERIAL: Road = (50.0, 1500.0);
const RING: Road = (90.0, 4000.0);

struct City {
    side: usize,
    random: ChaCha8Rng,
    /// By junction, row after row.
    positions: Vec<[f64; 2]>,
    /// Each junction's node id. Zones come first, as TNTP has it.
    ids: Vec<usize>,
    zones: Vec<usize>,
}

impl City {
    fn new(side: usize, zone_spacing: usize) -> Self {
        let is_zone = |junction: &usize| {
            [junction % side, junction / side].map(|at| at % zone_spacing) == [1, 1]
        };
        let (zones, others): (Vec<_>, Vec<_>) = (0..side * side).partition(is_zone);
        let mut ids = vec![0; side * side];
        zones.iter().chain(&others).zip(1..).for_each(|(&junction, id)| ids[junction] = id);
        let mut city =
            Self { side, random: ChaCha8Rng::seed_from_u64(1), positions: Vec::new(), ids, zones };
        for junction in 0..side * side {
            let place = [junction % side, junction / side]
                .map(|at| (at as f64 + city.between(-0.2, 0.2)) * BLOCK_KM);
            city.positions.push(place);
        }
        city
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        let draw: f64 = StandardUniform.sample(&mut self.random);
        low + (high - low) * draw
    }

    fn distance(&self, from: usize, to: usize) -> f64 {
        let ([x, y], [other_x, other_y]) = (self.positions[from], self.positions[to]);
        (x - other_x).hypot(y - other_y)
    }

    /// Each two-way road with its two junctions.
    fn roads(&self) -> Vec<(usize, usize, Road)> {
        let side = self.side;
        let class =
            |line: usize| if line.is_multiple_of(ARTERIAL_SPACING) { ARTERIAL } else { STREET };
        let mut roads = Vec::new();
        for (row, column) in (0..side * side).map(|junction| (junction / side, junction % side)) {
            let here = row * side + column;
            if column + 1 < side {
                roads.push((here, here + 1, class(row)));
            }
            // Only arterials have bridges over the river.
            if row + 1 < side && (row != side / 2 || class(column) == ARTERIAL) {
                roads.push((here, here + side, class(column)));
            }
        }
        let exits = side * 3 / 4;
        let exit = |index: usize| {
            let (sine, cosine) = (std::f64::consts::TAU * index as f64 / exits as f64).sin_cos();
            let along = |part: f64| ((side - 1) as f64 * (0.5 + 0.38 * part)).round() as usize;
            along(sine) * side + along(cosine)
        };
        roads.extend((0..exits).map(|index| (exit(index), exit((index + 1) % exits), RING)));
        roads
    }

    fn network(&mut self) -> Result<String, std::fmt::Error> {
        let roads = self.roads();
        let mut text = format!(
            "<NUMBER OF ZONES> {}\n<NUMBER OF NODES> {}\n<FIRST THRU NODE> 1\n<NUMBER OF LINKS> {}\n\
             <TIME UNIT> minute\n<LENGTH UNIT> km\n<END OF METADATA>\n\n\
             ~ init_node term_node capacity length free_flow_time b power speed toll link_type ;\n",
            self.zones.len(),
            self.ids.len(),
            2 * roads.len(),
        );
        for (one, other, (speed, capacity)) in roads {
            let (length, capacity) =
                (self.distance(one, other), (capacity * self.between(0.8, 1.2)).round());
            let time = 60.0 * length / speed;
            for (from, to) in [(self.ids[one], self.ids[other]), (self.ids[other], self.ids[one])] {
                writeln!(
                    text,
                    "{from} {to} {capacity} {length:.3} {time:.4} 0.15 4 {speed} 0 1 ;"
                )?;
            }
        }
        Ok(text)
    }

    /// A gravity model, with homes everywhere and most jobs near the centre.
    fn trips(&mut self) -> Result<String, std::fmt::Error> {
        let (zones, centre) = (self.zones.clone(), self.side * (self.side / 2) + self.side / 2);
        let radius = 0.2 * BLOCK_KM * self.side as f64;
        let jobs: Vec<_> = (zones.iter())
            .map(|&zone| {
                self.between(0.5, 1.5) * (1.0 + 2.0 * (-self.distance(zone, centre) / radius).exp())
            })
            .collect();
        let mut text =
            format!("<NUMBER OF ZONES> {}\n<SYNTHETIC DEMAND> 1\n<END OF METADATA>\n", zones.len());
        for &origin in &zones {
            let homes = TRIPS_PER_ZONE * self.between(0.5, 1.5);
            let appeal = |(&zone, jobs): (&usize, &f64)| {
                if zone == origin {
                    0.0
                } else {
                    jobs * (-self.distance(origin, zone) / TRIP_REACH_KM).exp()
                }
            };
            let appeals: Vec<_> = zones.iter().zip(&jobs).map(appeal).collect();
            let total: f64 = appeals.iter().sum();
            write!(text, "\nOrigin {}", self.ids[origin])?;
            for (index, appeal) in appeals.iter().enumerate() {
                let separator = if index.is_multiple_of(8) { '\n' } else { ' ' };
                write!(text, "{separator}{} : {:.2};", index + 1, homes * appeal / total)?;
            }
            writeln!(text)?;
        }
        Ok(text)
    }

    fn nodes(&self) -> String {
        let mut rows: Vec<_> = self.ids.iter().zip(&self.positions).collect();
        rows.sort_by_key(|row| row.0);
        let rows = rows.iter().map(|(id, [x, y])| format!("{id} {x:.3} {y:.3} ;\n"));
        std::iter::once("node x y ;\n".into()).chain(rows).collect()
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let usage = "give a folder, and a number of junctions per side from 8 up";
    let folder = PathBuf::from(arguments.next().ok_or(usage)?);
    let side = arguments
        .next()
        .and_then(|side| side.parse().ok())
        .filter(|&side| side >= 8)
        .ok_or(usage)?;
    write(&folder, side, ZONE_SPACING)
}

/// Writes a city whose zones are `zone_spacing` junctions apart.
pub fn write(folder: &Path, side: usize, zone_spacing: usize) -> Result<(), Box<dyn Error>> {
    let mut city = City::new(side, zone_spacing);
    std::fs::create_dir_all(folder)?;
    for (part, text) in [("net", city.network()?), ("trips", city.trips()?), ("node", city.nodes())]
    {
        std::fs::write(folder.join(format!("city_{part}.tntp")), text)?;
    }
    Ok(())
}
