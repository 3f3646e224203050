use crate::behaviour::Rule;
use crate::math::lanes::Lanes;

/// Best response with successive averages: a fraction `η / (1 + η)` moves to the route of least
/// loss. With `η = 1/t`, the shares are the mean of the start and all best responses.
#[derive(Debug, Clone, Copy)]
pub struct SuccessiveAverages;

impl Rule for SuccessiveAverages {
    #[inline(always)]
    fn step(&self, shares: &mut [Lanes], _: &mut [Lanes], losses: &[Lanes], rate: f64) {
        let least = Lanes::least(losses);
        let is_best = |loss: Lanes| loss.zip(least, |loss, least| f64::from(loss == least));
        let best_count = losses.iter().fold(Lanes::ZERO, |count, &loss| count + is_best(loss));
        for (share, &loss) in shares.iter_mut().zip(losses) {
            *share += (is_best(loss) / best_count - *share) * (rate / (1.0 + rate));
        }
    }
}
