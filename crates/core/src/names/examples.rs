use std::fmt;

/// The first few of some names, for a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Examples(String);

impl Examples {
    /// Up to three names.
    pub fn of<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Self {
        Self::up_to(3, names)
    }

    /// Up to `most` names.
    pub fn up_to<S: AsRef<str>>(most: usize, names: impl IntoIterator<Item = S>) -> Self {
        let mut names = names.into_iter().map(|name| format!("{:?}", name.as_ref()));
        let mut shown: Vec<String> = names.by_ref().take(most).collect();
        shown.extend(names.next().map(|_| "…".into()));
        Self(if shown.is_empty() { "none".into() } else { shown.join(", ") })
    }
}

impl fmt::Display for Examples {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
