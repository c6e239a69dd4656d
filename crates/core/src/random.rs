//! Random numbers that depend on a seed and a purpose, and not on the order of the work.

use rand::SeedableRng;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// A generator whose output is the same on every platform.
pub type Generator = rand::rngs::Xoshiro256PlusPlus;

/// A seed from which independent ones branch off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seed(pub u64);

impl Seed {
    /// The branch for a purpose, or for a named item.
    pub fn named(self, name: &str) -> Self {
        Self(xxh3_64_with_seed(name.as_bytes(), self.0))
    }

    /// The branch for a numbered item.
    pub fn numbered(self, number: usize) -> Self {
        Self(xxh3_64_with_seed(&(number as u64).to_le_bytes(), self.0))
    }

    /// Starts drawing.
    pub fn generator(self) -> Generator {
        Generator::seed_from_u64(self.0)
    }
}
