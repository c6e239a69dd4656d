/// The rows or the columns of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    /// `obs`.
    Cells,
    /// `var`.
    Features,
}

impl Axis {
    /// Its name in AnnData.
    pub fn key(self) -> &'static str {
        match self {
            Self::Cells => "obs",
            Self::Features => "var",
        }
    }
}
