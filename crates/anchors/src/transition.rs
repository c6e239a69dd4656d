use dynavelo_core::{Groups, Word};
use serde::{Deserialize, Serialize};

use crate::AnchorError;

/// A known change of cell type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transition {
    /// The earlier type.
    pub from: String,
    /// The later one.
    pub to: String,
}

impl Transition {
    /// Reads `A > B`, chains such as `A > B > {C, D}`, and lists of those with commas or semicolons.
    pub fn parse_all(text: &str) -> Result<Vec<Self>, AnchorError> {
        Self::parse_among(text, &Groups::new::<&str>(&[]))
    }

    /// As [`parse_all`](Self::parse_all), where the names of these `types` may hold any of those marks.
    pub fn parse_among(text: &str, types: &Groups) -> Result<Vec<Self>, AnchorError> {
        let refuse = || AnchorError::TransitionSyntax(text.trim().into());
        let mut all = Vec::new();
        for stages in chains(&types.words(text)) {
            if stages.len() < 2 || stages.iter().any(Vec::is_empty) {
                return Err(refuse());
            }
            for [sources, targets] in stages.array_windows() {
                for from in sources {
                    let pair = |to: &&str| Self { from: from.to_string(), to: to.to_string() };
                    all.extend(targets.iter().map(pair));
                }
            }
        }
        if all.iter().any(|pair| pair.from == pair.to) { Err(refuse()) } else { Ok(all) }
    }
}

/// The types at each stage of each chain.
fn chains<'a>(words: &[Word<'a>]) -> Vec<Vec<Vec<&'a str>>> {
    let mut chains = Vec::new();
    let mut stages = Vec::new();
    let mut types = Vec::new();
    let mut is_in_braces = false;
    for word in words.iter().chain(&[Word::Close, Word::Comma]) {
        match word {
            Word::Name(name) => types.push(*name),
            Word::Open => is_in_braces = true,
            Word::Close => is_in_braces = false,
            Word::Arrow => stages.push(std::mem::take(&mut types)),
            Word::Comma if is_in_braces || (stages.is_empty() && types.is_empty()) => {}
            Word::Comma => {
                stages.push(std::mem::take(&mut types));
                chains.push(std::mem::take(&mut stages));
            }
        }
    }
    chains
}

#[cfg(test)]
mod tests {
    use super::Transition;

    #[test]
    fn chains_and_braces_expand_to_pairs() {
        let parsed = Transition::parse_all("Ngn3 high>Pre-endocrine -> {A, B}; CD4+ > T,").unwrap();
        let pairs: Vec<_> =
            parsed.iter().map(|pair| format!("{}|{}", pair.from, pair.to)).collect();
        assert_eq!(
            pairs,
            ["Ngn3 high|Pre-endocrine", "Pre-endocrine|A", "Pre-endocrine|B", "CD4+|T"]
        );
        assert!(
            ["A", "A>B,C", "A>", "A>A"].iter().all(|text| Transition::parse_all(text).is_err())
        );
    }
}
