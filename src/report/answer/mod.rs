//! The answer to a job, in sentences and small tables that the terminal and the report share.

mod caveats;
mod classes;
mod comparison;
mod counts;
mod departures;
mod finding;
mod fit;
mod policy;
mod signals;
mod sweep;
mod traffic;
mod uncertainty;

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
    if let Some(own) = &summary.comparison {
        return comparison::answer(record, own);
    }
    let acting = summary.control.as_ref().filter(|score| score.policy != PolicyName::None);
    let mut answer = match (acting, summary.calibration.as_ref().zip(summary.validation.as_ref())) {
        (Some(score), _) => policy::answer(summary, score),
        (_, Some((own, validation))) => counts::calibration(own, validation.sites),
        _ => traffic::opening(summary),
    };
    if let Some(own) = &summary.signal_tuning {
        signals::add_to(&mut answer, own, summary, units(record));
    }
    acting.inspect(|score| departures::add_to(&mut answer, summary, score));
    if let Some(own) = &summary.uncertainty {
        uncertainty::add_to(&mut answer, own, units(record), acting.is_some());
    }
    if let Some(own) = &summary.validation {
        counts::add_validation(&mut answer, own, summary.calibration.is_some());
    }
    if !summary.classes.is_empty() {
        answer.listings.push(("By class", classes::listing(&summary.classes, units(record))));
    }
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
