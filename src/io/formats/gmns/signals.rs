//! Signals: `signal_timing_plan.csv`, `signal_timing_phase.csv`, `signal_phase_mvmt.csv` and
//! `signal_coordination.csv`.
//!
//! A plan's phases lie in rings that run side by side, and that all wait for each other at each
//! barrier. They become one sequence of phases, cut wherever any light changes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::movements::Movements;
use crate::io::formats::notes::Notes;
use crate::io::formats::source::NetworkSource;
use crate::io::formats::table::read_table;
use crate::io::formats::text::{table_in, unexpected};
use crate::model::network::signal::{Movement, Phase, Signal, Timing};
use crate::model::network::{LinkId, Network, NodeId};
use crate::support::error::{Result, error};

/// Sums of times that differ by less than this are the same.
const ROUNDING_S: f64 = 1e-6;

/// The plan that a controller runs.
#[derive(Default)]
struct Plan {
    line: usize,
    controller: String,
    cycle_s: Option<f64>,
    phases: Vec<RingPhase>,
    /// The offset, the number of the phase that it refers to, and the moment of that phase.
    coordination: Option<(f64, String, Moment)>,
}

#[derive(Clone, Copy)]
enum Moment {
    Green,
    Amber,
    Red,
}

struct RingPhase {
    id: String,
    number: String,
    /// Its barrier, its ring and its position.
    place: [u64; 3],
    /// The least and the most.
    green_s: [f64; 2],
    clearance_s: f64,
    turns: Vec<[LinkId; 2]>,
}

pub fn read(
    folder: &Path,
    movements: &Movements,
    source: &NetworkSource,
    network: &mut Network,
    notes: &mut Notes,
) -> Result<()> {
    let names = ["signal_timing_plan", "signal_timing_phase", "signal_phase_mvmt"];
    // Without all of these there is no plan, and any that is there is named as unused.
    let [Some(plan_file), Some(phase_file), Some(movement_file)] =
        names.map(|name| table_in(folder, name))
    else {
        return Ok(());
    };
    notes.files.extend(table_in(folder, "signal_controller"));
    let mut plans = read_plans(&plan_file, notes)?;
    let known = read_phases(&phase_file, &mut plans, notes)?;
    let permitted = read_phase_movements(&movement_file, (&mut plans, &known), movements, notes)?;
    for turn in permitted.into_iter().filter(|_| source.has_giving_way()) {
        network.set_giving_way(turn, true)?;
    }
    if let Some(path) = table_in(folder, "signal_coordination") {
        read_coordination(&path, &mut plans, notes)?;
    }
    let mut taken = BTreeSet::new();
    let mut add = |plan: &Plan, notes: &mut Notes| {
        let Some(signal) = plan.signal(network, movements, (&plan_file, notes))? else {
            return Ok(());
        };
        if let Some(&node) = signal.nodes.iter().find(|&&node| !taken.insert(node)) {
            return Err(error!("node {} has the signals of two controllers", network.name(node)));
        }
        network.add_signal(signal)
    };
    plans.values().flatten().try_for_each(|plan| {
        let outcome = add(plan, notes).map_err(NetworkSource::or_leave_out_signals);
        outcome.map_err(|error| error.on_line(plan.line).in_file(&plan_file))
    })
}

/// By id. A controller runs the first of its plans, and the others are `None`.
type Plans = BTreeMap<String, Option<Plan>>;

fn read_plans(path: &Path, notes: &mut Notes) -> Result<Plans> {
    read_table(path, &["timing_plan_id", "controller_id"], notes, |table, notes| {
        let (id, controller) = (table.column("timing_plan_id")?, table.column("controller_id")?);
        let cycle = table.optional("cycle_length")?;
        table.harmless("time_day timeday_id time_day_id opt_comment");
        let (mut plans, mut controllers, mut later) = (Plans::new(), BTreeSet::new(), Vec::new());
        table.for_each_row(|row| {
            let (id, controller) = (row.id(id)?.to_owned(), row.id(controller)?.to_owned());
            let is_first = controllers.insert(controller.clone());
            let cycle_s = row.amount(cycle)?.filter(|&seconds| seconds > 0.0);
            later.extend((!is_first).then(|| id.clone()));
            let plan =
                is_first.then(|| Plan { line: row.line, controller, cycle_s, ..Plan::default() });
            plans
                .insert(id.clone(), plan)
                .map_or(Ok(()), |_| Err(error!("plan {id} is listed twice")))
        })?;
        notes.unused(path, "timing plans, which follow a controller's first,", later);
        Ok(plans)
    })
}

fn plan_mut<'a>(plans: &'a mut Plans, id: &str) -> Result<Option<&'a mut Plan>> {
    plans.get_mut(id).map(Option::as_mut).ok_or_else(|| error!("unknown timing plan {id:?}"))
}

/// Returns the ids of all the phases, whether or not their plan is run.
fn read_phases(path: &Path, plans: &mut Plans, notes: &mut Notes) -> Result<BTreeSet<String>> {
    read_table(path, &["timing_phase_id", "timing_plan_id"], notes, |table, _| {
        let (id, plan) = (table.column("timing_phase_id")?, table.column("timing_plan_id")?);
        let (number, clearance) =
            (table.optional("signal_phase_num")?, table.optional("clearance")?);
        let (least, most) = (table.optional("min_green")?, table.optional("max_green")?);
        let (walk, crossing) = (table.optional("walk_time")?, table.optional("ped_clearance")?);
        let (extension, mut seen) = (table.optional("extension")?, BTreeSet::new());
        let place = [table.column("barrier")?, table.column("ring")?, table.column("position")?];
        table.harmless("opt_comment");
        table.for_each_row(|row| {
            if !seen.insert(row.id(id)?.to_owned()) {
                return Err(error!("phase {} is listed twice", row.id(id)?));
            }
            let Some(plan) = plan_mut(plans, row.id(plan)?)? else { return Ok(()) };
            let on_foot =
                row.amount(walk)?.map(|walk| Ok(walk + row.amount(crossing)?.unwrap_or(0.0)));
            let (most, id) = (row.amount(most)?, row.id(id)?.to_owned());
            let least = row.amount(least)?.or(most).or(on_foot.transpose()?);
            let least = least.ok_or_else(|| error!("a phase needs a min_green"))?;
            let most = most.unwrap_or(least + row.amount(extension)?.unwrap_or(0.0));
            if most < least {
                return Err(error!("max_green is below min_green"));
            }
            let [barrier, ring, position] = place.map(|column| row.whole_number(column));
            plan.phases.push(RingPhase {
                id,
                number: row.given(number).map_or(Ok(""), |own| row.id(own))?.into(),
                place: [barrier?, ring?, position?],
                green_s: [least, most],
                clearance_s: row.amount(clearance)?.unwrap_or(0.0),
                turns: Vec::new(),
            });
            Ok(())
        })?;
        Ok(seen)
    })
}

/// Returns the turns that are only permitted, and so give way.
fn read_phase_movements(
    path: &Path,
    (plans, known): (&mut Plans, &BTreeSet<String>),
    movements: &Movements,
    notes: &mut Notes,
) -> Result<Vec<[LinkId; 2]>> {
    let phases = plans.values_mut().flatten().flat_map(|plan| &mut plan.phases);
    let mut phases: BTreeMap<_, _> = phases.map(|own| (own.id.as_str(), &mut own.turns)).collect();
    read_table(path, &["timing_phase_id", "mvmt_id"], notes, |table, _| {
        let (phase, movement) = (table.column("timing_phase_id")?, table.optional("mvmt_id")?);
        let (protection, mut permitted) = (table.optional("protection")?, Vec::new());
        table.harmless("signal_phase_mvmt_id link_id");
        table.for_each_row(|row| {
            if !known.contains(row.id(phase)?) {
                return Err(error!("unknown phase {:?}", row.id(phase)?));
            }
            // A row without a movement is a crossing, and other plans' phases are not run.
            let found = phases.get_mut(row.id(phase)?).zip(row.given(movement));
            let Some((turns, movement)) = found else { return Ok(()) };
            let id = row.id(movement)?;
            let own = movements.by_id.get(id).ok_or_else(|| error!("unknown movement {id:?}"))?;
            turns.extend(own);
            match row.words(protection).to_lowercase().as_str() {
                "" | "protected" => {}
                "permitted" | "rtor" => permitted.extend(own),
                other => {
                    return Err(unexpected("protection", "protected, permitted or rtor", other));
                }
            }
            Ok(())
        })?;
        Ok(permitted)
    })
}

fn read_coordination(path: &Path, plans: &mut Plans, notes: &mut Notes) -> Result<()> {
    read_table(path, &["timing_plan_id", "controller_id"], notes, |table, _| {
        let (plan, controller) = (table.column("timing_plan_id")?, table.column("controller_id")?);
        let (offset, phase) = (table.optional("offset")?, table.optional("coord_phase")?);
        let moment = table.optional("coord_ref_to")?;
        table.harmless("coordination_id coord_contr_id");
        table.for_each_row(|row| {
            let controller = row.id(controller)?;
            let plan = plan_mut(plans, row.id(plan)?)?.filter(|own| own.controller == controller);
            let Some((plan, offset)) = plan.zip(row.given(offset)) else { return Ok(()) };
            let moment = match row.words(moment).to_lowercase().as_str() {
                "" | "begin_of_green" => Moment::Green,
                "begin_of_yellow" => Moment::Amber,
                "begin_of_red" => Moment::Red,
                other => {
                    let known = "begin_of_green, begin_of_yellow or begin_of_red";
                    return Err(unexpected("coord_ref_to", known, other));
                }
            };
            let number = row.given(phase).map_or(Ok(""), |own| row.id(own))?;
            if !number.is_empty() && plan.phases.iter().all(|own| own.number != number) {
                return Err(error!("the plan has no phase with the number {number}"));
            }
            plan.coordination = Some((row.number(offset)?, number.into(), moment));
            Ok(())
        })
    })
}

impl Plan {
    /// Per phase, when its green begins, when it ends, and when its clearance does; and the length
    /// of the whole. `lengths` gives a phase's green and clearance.
    fn lay_out(&self, lengths: impl Fn(&RingPhase) -> [f64; 2]) -> (Vec<[f64; 3]>, f64) {
        let mut order: Vec<_> = (0..self.phases.len()).collect();
        order.sort_by_key(|&phase| self.phases[phase].place);
        let shares = |depth: usize| {
            move |a: &usize, b: &usize| {
                self.phases[*a].place[..depth] == self.phases[*b].place[..depth]
            }
        };
        let (mut times, mut barrier_s) = (vec![[0.0; 3]; order.len()], 0.0);
        for group in order.chunk_by(shares(1)) {
            let (start_s, mut lasts) = (barrier_s, Vec::<usize>::new());
            for ring in group.chunk_by(shares(2)) {
                let mut time_s = start_s;
                for together in ring.chunk_by(shares(3)) {
                    let begins_s = time_s;
                    for &phase in together {
                        let [green, clearance] = lengths(&self.phases[phase]);
                        times[phase] = [begins_s, begins_s + green, begins_s + green + clearance];
                        time_s = times[phase][2].max(time_s);
                    }
                }
                barrier_s = time_s.max(barrier_s);
                lasts.extend(ring.last());
            }
            // A ring that reaches the barrier early stays on its last green.
            for last in lasts {
                let [begins_s, ends_s, clears_s]: [f64; 3] = times[last];
                times[last] = [begins_s, ends_s + (barrier_s - clears_s), barrier_s];
            }
        }
        (times, barrier_s)
    }

    /// An actuated phase gets its longest green, or as much of that as the cycle has room for.
    fn times(&self, (path, notes): (&Path, &mut Notes)) -> Result<(Vec<[f64; 3]>, f64)> {
        let stretched = |part: f64| {
            self.lay_out(|own| {
                [own.green_s[0] + part * (own.green_s[1] - own.green_s[0]), own.clearance_s]
            })
        };
        let Some(cycle_s) = self.cycle_s else { return Ok(stretched(1.0)) };
        let (shortest, longest) = (stretched(0.0), stretched(1.0));
        let times = if longest.1 <= cycle_s + ROUNDING_S {
            longest.0
        } else if shortest.1 <= cycle_s + ROUNDING_S {
            // The length is convex in the part, so this falls short of the cycle if anything.
            stretched(((cycle_s - shortest.1) / (longest.1 - shortest.1)).max(0.0)).0
        } else {
            let (times, length_s) = self.lay_out(|own| {
                [(own.green_s[0] - own.clearance_s).max(0.0), own.clearance_s.min(own.green_s[0])]
            });
            if length_s > cycle_s + ROUNDING_S {
                return Err(error!(
                    "the greens add up to {length_s} s, which is longer than the cycle of {cycle_s} s"
                ));
            }
            notes.warn(path, format!(
                "on line {}, the greens leave no room for the clearances, so they are taken to include them",
                self.line
            ));
            times
        };
        Ok((times, cycle_s))
    }

    /// There is none if it serves no cars.
    fn signal(
        &self,
        network: &Network,
        movements: &Movements,
        notes: (&Path, &mut Notes),
    ) -> Result<Option<Signal>> {
        let turns = || self.phases.iter().flat_map(|phase| &phase.turns);
        let nodes: BTreeSet<NodeId> = turns().map(|turn| network.ends(turn[0]).1).collect();
        if nodes.is_empty() {
            notes.1.warn(
                notes.0,
                format!("the plan on line {} serves no cars, and is not used", self.line),
            );
            return Ok(None);
        }
        let mut free: Vec<_> = nodes.iter().flat_map(|&node| network.turns_at(node)).collect();
        free.retain(|turn| movements.unsignalised.contains(turn) && turns().all(|own| own != turn));
        let (times, cycle_s) = self.times(notes)?;
        let mut changes: Vec<_> = times.iter().flatten().copied().chain([0.0, cycle_s]).collect();
        changes.sort_by(f64::total_cmp);
        changes.dedup_by(|a, b| *a - *b < ROUNDING_S);
        let phase = |span: &[f64]| {
            let (middle, all) = ((span[0] + span[1]) / 2.0, || self.phases.iter().zip(&times));
            let lit = all().filter(|(_, own)| (own[0]..own[1]).contains(&middle));
            let green = lit.flat_map(|(phase, _)| &phase.turns).chain(&free);
            Phase {
                seconds: span[1] - span[0],
                green: green.map(|&turn| Movement::from(turn)).collect(),
                is_fixed: all().any(|(_, own)| (own[1]..own[2]).contains(&middle)),
            }
        };
        let offset = |(offset_s, number, moment): &(f64, String, Moment)| {
            let phase =
                self.phases.iter().position(|own| !number.is_empty() && own.number == *number);
            offset_s - phase.map_or(0.0, |phase| times[phase][*moment as usize])
        };
        Ok(Some(Signal {
            nodes: nodes.into_iter().collect(),
            offset_s: self.coordination.as_ref().map_or(0.0, offset),
            phases: changes.windows(2).map(phase).collect(),
            timing: Timing::Given,
        }))
    }
}

/// `saturation_flow.csv`, for links whose capacity already allows for red time.
pub fn read_saturation_flows(path: &Path, network: &mut Network, notes: &mut Notes) -> Result<()> {
    read_table(path, &["link_id", "saturation_flow"], notes, |table, _| {
        let (link, flow) = (table.column("link_id")?, table.column("saturation_flow")?);
        table.for_each_row(|row| {
            network.set_saturation_flow(network.link(row.id(link)?)?, row.number(flow)?)
        })
    })
}
