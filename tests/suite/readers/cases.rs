//! Runs commands on the files in `tests/cases`.

use crate::common::{Desk, Outcome, assert_near, shipped};

/// A folder of cases. A word of a command that names a file in it stands for that file.
pub struct Case {
    folder: String,
    pub desk: Desk,
}

pub fn case(folder: &str) -> Case {
    Case { folder: shipped(&format!("tests/cases/{folder}")), desk: Desk::new() }
}

impl Case {
    fn words<T>(&self, command: &str, run: impl FnOnce(&[&str]) -> T) -> T {
        let word = |word: &str| {
            let path = format!("{}/{word}", self.folder);
            if std::fs::exists(&path).unwrap() { path } else { word.into() }
        };
        let words: Vec<_> = command.split(' ').map(word).collect();
        run(&words.iter().map(String::as_str).collect::<Vec<_>>())
    }

    #[track_caller]
    pub fn run(&self, command: &str) -> Outcome {
        self.words(command, |words| self.desk.succeed(words))
    }

    #[track_caller]
    pub fn solve(&self, input: &str) -> Outcome {
        self.run(&format!("equilibrium {input}"))
    }

    #[track_caller]
    pub fn inspect(&self, input: &str) -> serde_json::Value {
        self.words(input, |words| self.desk.inspect(words))
    }

    #[track_caller]
    pub fn refuse(&self, command: &str, expected: &[&str]) {
        self.words(command, |words| self.desk.refuse(words, expected));
    }
}

/// The time on a link with the usual BPR curve.
pub fn bpr(time: f64, flow: f64, capacity: f64) -> f64 {
    time * (1.0 + 0.15 * (flow / capacity).powi(4))
}

#[track_caller]
pub fn assert_cost(outcome: &Outcome, expected: f64) {
    assert_near(outcome.figure("equilibrium.total_cost"), expected, 1e-9 * expected);
}

#[track_caller]
pub fn assert_warns(outcome: &Outcome, words: &str) {
    assert!(outcome.stderr.contains(words), "{words:?} is not in: {}", outcome.stderr);
}
