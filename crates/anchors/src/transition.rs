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
        let mut all = Vec::new();
        let mut is_in_braces = false;
        let ends_chain = |letter: char| {
            is_in_braces = letter == '{' || (is_in_braces && letter != '}');
            !is_in_braces && [',', ';'].contains(&letter)
        };
        for chain in text.split(ends_chain).filter(|chain| !chain.trim().is_empty()) {
            let chain = chain.replace("->", ">").replace('→', ">");
            let names = |stage: &str| {
                stage
                    .trim()
                    .trim_matches(['{', '}'])
                    .split(',')
                    .map(|name| name.trim().to_string())
                    .collect()
            };
            let stages: Vec<Vec<String>> = chain.split('>').map(names).collect();
            for [sources, targets] in stages.array_windows() {
                let from_one = |from: &String| {
                    targets
                        .iter()
                        .map(|to| Self { from: from.clone(), to: to.clone() })
                        .collect::<Vec<_>>()
                };
                all.extend(sources.iter().flat_map(from_one));
            }
            if stages.len() < 2
                || all
                    .iter()
                    .any(|Self { from, to }| from.is_empty() || to.is_empty() || from == to)
            {
                return Err(AnchorError::TransitionSyntax(chain.trim().into()));
            }
        }
        Ok(all)
    }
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
