//! What tuning the signals saves, beside what routing does.

use super::finding::{Answer, Verdict, with_interval};
use crate::report::words::{CostUnits, Listing, amount, bold, column, counted, text};
use crate::study::summary::{Lever, SignalTuning, Summary};

pub fn add_to(answer: &mut Answer, tuning: &SignalTuning, summary: &Summary, units: CostUnits) {
    let unit = units.change;
    let Some(saving) = tuning.signals.map(|own| own.cost_saved_settled) else {
        let sentence = "Tuned green splits cannot be scored, because some trips did not finish.";
        return answer.qualifiers.push(sentence.into());
    };
    let (size, interval) = (bold(unit.say(saving.mean.abs())), with_interval(saving, unit));
    let sentence = match Verdict::of(saving, summary) {
        _ if tuning.signals_changed == 0 => {
            text!["No green splits were found that beat the present ones"]
        }
        Verdict::Saves => {
            text!["Tuned green splits save ", size, " a trip once drivers have settled", interval]
        }
        Verdict::Harms => {
            text!["Tuned green splits cost ", size, " a trip once drivers have settled"]
        }
        _ => text!["Tuned green splits save nothing that can be told from chance", interval],
    };
    let mut sentences = vec![text![sentence.clone(), "."]];
    if tuning.routing.is_none() {
        sentences = vec![text![std::mem::replace(&mut answer.headline, sentence), "."]];
    }
    sentences.extend((tuning.signals_changed > 0).then(|| {
        let (count, most) = (counted(tuning.signals_changed as f64, "signal"), amount(tuning.largest_change_s));
        format!("Tuning changes {count}, and no green by more than {most} s. The other figures are for the signals as they are.").into()
    }));
    answer.qualifiers.extend(sentences);
    let levers =
        [("tuned signals", tuning.signals), ("routing", tuning.routing), ("both", tuning.both)];
    let levers: Vec<_> = levers.into_iter().filter_map(|(name, own)| Some((name, own?))).collect();
    let columns = vec![
        column("lever", |row: &(&str, Lever)| Some(row.0.into())),
        column(format!("{} saved a trip, once settled", unit.name), move |row: &(&str, Lever)| {
            Some(unit.number(row.1.cost_saved_settled.mean))
        }),
        column("95% interval", move |row: &(&str, Lever)| unit.ends(row.1.cost_saved_settled)),
    ];
    if levers.len() > 1 {
        answer.listings.push(("Signals or routing", Listing::new(&levers, columns)));
    }
}
