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
        /// The labels in their order, as text or as numbers.
        names: Box<Column>,
        /// Each entry's label.
        codes: Vec<Option<usize>>,
        /// Whether that order has a meaning.
        is_ordered: bool,
    },
    /// Whole numbers, flags or text, of which some may be missing.
    Nullable {
        /// With any value where one is missing.
        values: Box<Column>,
        /// Whether each is missing.
        missing: Vec<bool>,
    },
}

impl Column {
    /// With the distinct labels as its categories.
    pub fn of_labels(labels: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::from(&Groups::new(&Vec::from_iter(labels)))
    }

    /// From the categories, and each entry's place among them.
    pub fn of_codes(names: Vec<String>, codes: Vec<Option<usize>>) -> Self {
        Self::Categories { names: Self::Text(names).into(), codes, is_ordered: false }
    }

    /// Whether it holds numbers, whole or not.
    pub fn is_numeric(&self) -> bool {
        match self {
            Self::Nullable { values, .. } => values.is_numeric(),
            _ => matches!(self, Self::Numbers(_) | Self::Integers(_)),
        }
    }

    /// The number of entries.
    pub fn entries(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Integers(values) => values.len(),
            Self::Flags(values) => values.len(),
            Self::Text(values) => values.len(),
            Self::Categories { codes, .. } => codes.len(),
            Self::Nullable { missing, .. } => missing.len(),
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
            Self::Categories { names, codes, is_ordered } => Self::Categories {
                names: names.clone(),
                codes: pick(codes, entries, None),
                is_ordered: *is_ordered,
            },
            Self::Nullable { values, missing } => Self::Nullable {
                values: match &**values {
                    Self::Integers(values) => Self::Integers(pick(values, entries, 0)).into(),
                    values => values.select(entries).into(),
                },
                missing: pick(missing, entries, true),
            },
        }
    }

    /// Each entry as a number, with NaN for text. Yes is one.
    pub fn to_numbers(&self) -> Vec<f64> {
        match self {
            Self::Numbers(values) => values.clone(),
            Self::Flags(values) => values.iter().copied().map(f64::from).collect(),
            Self::Nullable { values, missing } => masked(values.to_numbers(), missing, f64::NAN),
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
        if self.is_numeric() || matches!(self, Self::Flags(_)) {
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
            Self::Categories { names, codes, .. } => {
                let names = names.to_text();
                let name = |code: &Option<usize>| code.map(|code| names[code].clone());
                codes.iter().map(|code| name(code).unwrap_or_default()).collect()
            }
            Self::Nullable { values, missing } => masked(values.to_text(), missing, String::new()),
        }
    }
}

fn masked<T: Clone>(mut values: Vec<T>, missing: &[bool], filling: T) -> Vec<T> {
    for (value, _) in values.iter_mut().zip(missing).filter(|(_, is_missing)| **is_missing) {
        value.clone_from(&filling);
    }
    values
}

impl From<&[f32]> for Column {
    fn from(values: &[f32]) -> Self {
        Self::Numbers(values.iter().copied().map(f64::from).collect())
    }
}

impl From<&Groups> for Column {
    fn from(groups: &Groups) -> Self {
        let codes = dynavelo_core::present(groups.codes().iter().copied());
        Self::of_codes(groups.names().to_vec(), codes)
    }
}
