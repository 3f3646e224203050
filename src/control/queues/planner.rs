//! Plans on vehicles.

use crate::control::plan::Plan;
use crate::control::settings::Control;
use crate::simulation::World;
use crate::support::progress::Progress;

pub fn plan(_: &World, _: &Control, plan: Plan, _: &dyn Progress) -> Plan {
    plan
}
