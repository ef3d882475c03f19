//! Random choices, all from the world's one seeded generator.

use crate::fake_aws::Aws;

impl Aws {
    pub(super) fn one_in(&mut self, chances: u32) -> bool {
        self.roll(chances) == 0
    }

    pub(super) fn roll(&mut self, sides: u32) -> u32 {
        self.rng.u32(..sides)
    }

    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub(super) fn seconds_up_to(&mut self, most: f64) -> f64 {
        self.rng.f64() * most
    }
}
