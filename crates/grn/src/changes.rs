/// What became of an edge from one sample to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It is clear only in the second.
    Gained,
    /// It is clear only in the first.
    Lost,
    /// It is clear in both, with opposite signs.
    Reversed,
}

/// A clear edge is at least this strong, and this many times one over the root of its cells.
const WEAKEST: f32 = 0.1;
const NOISE_MULTIPLE: f32 = 6.0;
/// An edge is gone if less than this share of it is left.
const REMNANT: f32 = 0.25;

impl Change {
    /// From its [effect](crate::Regression::effects) in each sample, and the cells behind that.
    pub fn between([first, second]: [f32; 2], cells: [usize; 2]) -> Option<Self> {
        let floor = WEAKEST.max(NOISE_MULTIPLE / (cells[0].min(cells[1]) as f32).sqrt());
        match (first.abs() >= floor, second.abs() >= floor) {
            (true, true) if first * second < 0.0 => Some(Self::Reversed),
            (true, _) if second / first < REMNANT => Some(Self::Lost),
            (_, true) if first / second < REMNANT => Some(Self::Gained),
            _ => None,
        }
    }

    /// Its name in tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gained => "gained",
            Self::Lost => "lost",
            Self::Reversed => "reversed",
        }
    }
}
