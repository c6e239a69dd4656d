use dynavelo_core::Groups;

/// A column of cell or feature annotations.
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    /// Numbers, with NaN where one is missing.
    Numbers(Vec<f64>),
    /// Whole numbers.
    Integers(Vec<i64>),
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
    /// With the distinct labels as its categories.
    pub fn of_labels(labels: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::from(&Groups::new(&Vec::from_iter(labels)))
    }

    /// The number of entries.
    pub fn entries(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Integers(values) => values.len(),
            Self::Flags(values) => values.len(),
            Self::Text(values) => values.len(),
            Self::Categories { codes, .. } => codes.len(),
        }
    }

    /// The given entries. Where one is `None`, it is missing, or false.
    pub fn select(&self, entries: &[Option<usize>]) -> Self {
        fn pick<T: Clone>(values: &[T], entries: &[Option<usize>], missing: T) -> Vec<T> {
            entries
                .iter()
                .map(|entry| entry.map_or(&missing, |entry| &values[entry]).clone())
                .collect()
        }
        match self {
            Self::Numbers(values) => Self::Numbers(pick(values, entries, f64::NAN)),
            Self::Integers(values) if !entries.contains(&None) => {
                Self::Integers(pick(values, entries, 0))
            }
            Self::Integers(values) => {
                Self::Numbers(values.iter().map(|value| *value as f64).collect()).select(entries)
            }
            Self::Flags(values) => Self::Flags(pick(values, entries, false)),
            Self::Text(values) => Self::Text(pick(values, entries, String::new())),
            Self::Categories { names, codes } => {
                Self::Categories { names: names.clone(), codes: pick(codes, entries, None) }
            }
        }
    }

    /// Each entry as a number, with NaN for text. Yes is one.
    pub fn to_numbers(&self) -> Vec<f64> {
        match self {
            Self::Numbers(values) => values.clone(),
            Self::Flags(values) => values.iter().copied().map(f64::from).collect(),
            _ => self.to_text().iter().map(|text| text.parse().unwrap_or(f64::NAN)).collect(),
        }
    }

    /// Whether each entry is yes, or a positive number.
    pub fn to_flags(&self) -> Vec<bool> {
        self.to_numbers().into_iter().map(|number| number > 0.0).collect()
    }

    /// Each entry as a time, with NaN where it is missing.
    ///
    /// Labels such as `E12.5` or `day 3` count if they differ only in their number. Otherwise the
    /// error holds two that do not go together, or one without a number.
    pub fn to_times(&self) -> Result<Vec<f64>, Vec<String>> {
        if !matches!(self, Self::Text(_) | Self::Categories { .. }) {
            return Ok(self.to_numbers());
        }
        crate::times::of_labels(&self.to_text())
    }

    /// Each entry as text. A missing one is empty.
    pub fn to_text(&self) -> Vec<String> {
        match self {
            Self::Numbers(values) => values
                .iter()
                .map(|v| if v.is_nan() { String::new() } else { v.to_string() })
                .collect(),
            Self::Flags(values) => values.iter().map(bool::to_string).collect(),
            Self::Integers(values) => values.iter().map(i64::to_string).collect(),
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
