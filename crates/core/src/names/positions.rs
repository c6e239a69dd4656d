use std::collections::HashMap;
use std::hash::Hash;

/// Where each key stands, or `None` if it stands more than once.
pub(super) fn positions<K: Hash + Eq>(
    keys: impl IntoIterator<Item = K>,
) -> HashMap<K, Option<usize>> {
    let mut positions = HashMap::new();
    for (position, key) in keys.into_iter().enumerate() {
        positions.entry(key).and_modify(|found| *found = None).or_insert(Some(position));
    }
    positions
}
