//! The answer to a job, in sentences and small tables that the terminal and the report share.

mod caveats;
mod finding;
mod fit;
mod policy;
mod sweep;
mod traffic;

pub use caveats::caveats;
pub use finding::Answer;
pub use traffic::phase_recovery;

use crate::control::PolicyName;
use crate::study::Record;

pub fn answer(record: &Record) -> Answer {
    let summary = &record.summary;
    if let Some(sweep) = &record.report_data.sweep {
        return sweep::answer(sweep);
    }
    if let Some(fits) = &summary.fit {
        return fit::answer(fits, record.table("players"));
    }
    let mut answer = match &summary.control {
        Some(score) if score.policy != PolicyName::None => policy::answer(summary, score),
        _ => traffic::opening(summary),
    };
    answer.qualifiers.extend(traffic::qualifiers(summary));
    answer.findings.extend(traffic::findings(summary));
    answer
}

/// The units for a record's costs. A sweep has units only if its runs agree on them.
pub fn units(record: &Record) -> super::words::CostUnits {
    record
        .report_data
        .sweep
        .as_ref()
        .map_or_else(|| finding::units_of(&record.summary), sweep::units)
}
