//! Random streams named by what they are for, so that no draw depends on the order of others.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;

/// What a stream is used for. The numbers are part of every seeded result.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Purpose {
    LinkNoise = 1,
    Fingerprints = 2,
    BanditSamples = 3,
    ZoneSizes = 4,
    Departures = 5,
    RouteChoices = 6,
    Players = 7,
    Travellers = 20,
    Folds = 30,
    UncertainInputs = 31,
}

/// Names all the random draws of one run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Draws {
    /// The scenario's seed.
    pub seed: u64,
    /// Which repeat of the scenario this is, from 0.
    pub replication: u64,
}

impl Draws {
    /// Draws that no replication has, for a planner's own use.
    pub(crate) fn for_planning(number: usize) -> Self {
        Self { seed: 0, replication: u64::MAX - number as u64 }
    }

    pub(crate) fn is_for_planning(self) -> bool {
        self.replication > u64::MAX / 2
    }

    /// One of many streams for the same day and purpose.
    pub(crate) fn substream(self, day: usize, purpose: Purpose, number: u64) -> ChaCha8Rng {
        let mut stream = self.stream(day, purpose);
        stream.set_stream(number);
        stream
    }

    pub(crate) fn stream(self, day: usize, purpose: Purpose) -> ChaCha8Rng {
        let words = [self.seed, self.replication, day as u64, purpose as u64];
        let bytes = words.map(u64::to_le_bytes);
        ChaCha8Rng::from_seed(std::array::from_fn(|index| bytes[index / 8][index % 8]))
    }
}
