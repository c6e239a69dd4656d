use dynavelo_core::Groups;

/// A column of cell or feature annotations.
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// Numbers, with NaN where one is missing.
    Numbers(Vec<f64>),
    /// Yes or no.
    Flags(Vec<bool>),
    /// Free text.
    Text(Vec<String>),
    /// One of a few labels, or none.
    Categories {
        /// The labels, in their order.
        names: Vec<String>,
        /// Each entry's label.
        codes: Vec<Option<usize>>,
    },
}

impl Column {
    /// The number of entries.
    pub fn entries(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Flags(values) => values.len(),
            Self::Text(values) => values.len(),
            Self::Categories { codes, .. } => codes.len(),
        }
    }

    /// Each entry as text. A missing one is empty.
    pub fn to_text(&self) -> Vec<String> {
        match self {
            Self::Numbers(values) => values
                .iter()
                .map(|v| if v.is_nan() { String::new() } else { v.to_string() })
                .collect(),
            Self::Flags(values) => values.iter().map(bool::to_string).collect(),
            Self::Text(values) => values.clone(),
            Self::Categories { names, codes } => codes
                .iter()
                .map(|code| code.map(|code| names[code].clone()).unwrap_or_default())
                .collect(),
        }
    }
}

impl From<&[f32]> for Column {
    fn from(values: &[f32]) -> Self {
        Self::Numbers(values.iter().copied().map(f64::from).collect())
    }
}

impl From<&Groups> for Column {
    fn from(groups: &Groups) -> Self {
        Self::Categories {
            names: groups.names().to_vec(),
            codes: groups.codes().iter().copied().map(Some).collect(),
        }
    }
}
