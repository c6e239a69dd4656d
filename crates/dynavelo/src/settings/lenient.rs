//! Values as users write them: a cluster's name may be a number, and names may come as a list.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected text, a number or a list of them")]
pub(super) enum Written {
    Nothing(()),
    Text(String),
    Number(f64),
    List(Vec<Written>),
}

pub(super) trait FromWritten: Sized {
    fn from_written<E: Error>(written: Written) -> Result<Self, E>;
}

pub(super) fn lenient<'de, D: Deserializer<'de>, T: FromWritten>(source: D) -> Result<T, D::Error> {
    T::from_written(Written::deserialize(source)?)
}

/// The entries of lists that may also have commas within an entry.
pub(super) fn split_at_commas(entries: &[String]) -> Vec<String> {
    let names = entries.iter().flat_map(|entry| entry.split(',')).map(str::trim);
    names.filter(|name| !name.is_empty()).map(String::from).collect()
}

impl FromWritten for String {
    fn from_written<E: Error>(written: Written) -> Result<Self, E> {
        match written {
            Written::Text(text) => Ok(text),
            Written::Number(number) => Ok(number.to_string()),
            // Without the space, the clusters 1 and 0 would become scanpy's subcluster 1,0.
            list => Ok(Vec::<String>::from_written::<E>(list)?.join(", ")),
        }
    }
}

impl FromWritten for f32 {
    fn from_written<E: Error>(written: Written) -> Result<Self, E> {
        let text = String::from_written::<E>(written)?;
        text.trim().parse().map_err(|_| E::custom(format!("{text:?} is not a number")))
    }
}

impl FromWritten for dynavelo_perturb::Shard {
    fn from_written<E: Error>(written: Written) -> Result<Self, E> {
        String::from_written::<E>(written)?.parse().map_err(E::custom)
    }
}

impl<T: FromWritten> FromWritten for Option<T> {
    fn from_written<E: Error>(written: Written) -> Result<Self, E> {
        match written {
            Written::Nothing(()) => Ok(None),
            some => T::from_written(some).map(Some),
        }
    }
}

impl<T: FromWritten> FromWritten for Vec<T> {
    fn from_written<E: Error>(written: Written) -> Result<Self, E> {
        match written {
            Written::Nothing(()) => Ok(Vec::new()),
            Written::List(entries) => entries.into_iter().map(T::from_written).collect(),
            one => Ok(vec![T::from_written::<E>(one)?]),
        }
    }
}
