use crate::{DataError, Groups};

/// Cell types in the order in which cells pass through them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CellPath {
    /// Its name in results.
    pub name: String,
    /// The types, by their numbers among the [`Groups`].
    pub types: Vec<usize>,
}

impl CellPath {
    /// Named after its types.
    pub fn new(groups: &Groups, types: Vec<usize>) -> Self {
        let names: Vec<&str> = types.iter().map(|group| groups.names()[*group].as_str()).collect();
        Self { name: names.join(" > "), types }
    }

    /// From `A > B > C`, or `NAME=A > B > C`.
    pub fn parse(groups: &Groups, text: &str) -> Result<Self, DataError> {
        match groups.find_all(text) {
            Err(_) if let Some((name, types)) = text.split_once('=') => {
                Ok(Self { name: name.trim().into(), types: groups.find_all(types)? })
            }
            types => Ok(Self::new(groups, types?)),
        }
    }

    /// Each of several.
    pub fn parse_all(groups: &Groups, texts: &[String]) -> Result<Vec<Self>, DataError> {
        texts.iter().map(|text| Self::parse(groups, text)).collect()
    }
}
