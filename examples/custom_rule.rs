//! Adds a learning rule and a delay function, each by implementing one trait, and runs a study.

use wardrop::cost::CostFactors;
use wardrop::delay::{Delay, DelayFunction, Derivatives};
use wardrop::demand::DemandBuilder;
use wardrop::game::{Game, Unreachable};
use wardrop::lanes::Lanes;
use wardrop::learning::{Learner, Rule};
use wardrop::network::{Link, Network};
use wardrop::progress::Silent;
use wardrop::scenario::Scenario;
use wardrop::study::{self, Extensions};

/// `time * exp(flow / capacity)`.
#[derive(Debug)]
struct Exponential {
    time: f64,
    capacity: f64,
}

impl DelayFunction for Exponential {
    fn at(&self, flow: f64) -> Derivatives {
        let value = self.time * (flow / self.capacity).exp();
        Derivatives {
            value,
            slope: value / self.capacity,
            curvature: value / self.capacity.powi(2),
        }
    }

    fn integral(&self, flow: f64) -> f64 {
        self.time * self.capacity * (flow / self.capacity).exp_m1()
    }
}

/// Shares in proportion to `share / (1 + rate * loss)`: a milder cousin of Hedge.
#[derive(Debug)]
struct Discount;

impl Rule for Discount {
    fn step(&self, shares: &mut [Lanes], _: &mut [Lanes], losses: &[Lanes], rate: f64) {
        let mut total = Lanes::ZERO;
        for (share, &loss) in shares.iter_mut().zip(losses) {
            *share = *share / (loss * rate + 1.0);
            total += *share;
        }
        shares.iter_mut().for_each(|share| *share = *share / total);
    }
}

fn main() -> wardrop::Result<()> {
    let mut network = Network::default();
    let (home, work) = (network.add_node("home")?, network.add_node("work")?);
    for time in [10.0, 15.0] {
        let delay = Delay::custom(Exponential { time, capacity: 1000.0 });
        network.add_link(home, work, Link::new(delay))?;
    }
    let mut demand = DemandBuilder::default();
    demand.add(home, work, 1000.0)?;
    let game = Game::new(network, demand.build(1.0)?, CostFactors::default(), Unreachable::Refuse)?;

    let mut scenario = Scenario::default();
    scenario.days = 200;
    let extensions = Extensions::default().game(game).rule(0, Learner::new(Discount));
    let record = study::run_with(&scenario, extensions, &Silent)?;
    print!("{}", wardrop::report::overview(&record));

    let learnt =
        record.table("links").and_then(|links| links.get("flow")).expect("a run has flows")[0];
    let exact = 500.0 * (1.0 + 1.5_f64.ln());
    println!("the faster road carries {learnt:.2}, and at the equilibrium {exact:.2}");
    assert!((learnt - exact).abs() < 0.1);
    Ok(())
}

#[test]
fn learns_the_equilibrium() -> wardrop::Result<()> {
    main()
}
