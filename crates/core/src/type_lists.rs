//! Lists of cell types as users write them, where a type's own name may hold any of the marks.

use crate::stats::distinct;
use crate::{DataError, Groups};

const MARKS: [char; 7] = ['>', '→', ',', ';', '{', '}', '\n'];

/// One piece of a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word<'a> {
    /// A type, or what stands in the place of one.
    Name(&'a str),
    /// `>`, `->` or `→`.
    Arrow,
    /// A comma or a semicolon.
    Comma,
    /// `{`.
    Open,
    /// `}`.
    Close,
}

impl Groups {
    /// The pieces of `text`. At each place, the longest name of a group is taken whole.
    ///
    /// ```
    /// use dynavelo_core::{Groups, Word};
    ///
    /// let groups = Groups::new(&["1,0", "2"]);
    /// assert_eq!(groups.words("1,0,2"), [Word::Name("1,0"), Word::Comma, Word::Name("2")]);
    /// ```
    pub fn words<'a>(&self, text: &'a str) -> Vec<Word<'a>> {
        let mut words = Vec::new();
        let mut rest = text.trim();
        while !rest.is_empty() {
            let follows_a_name = matches!(words.last(), Some(Word::Name(_)));
            let known = if follows_a_name { None } else { self.longest_name(rest) };
            let (word, length) = match (known, mark(rest)) {
                (Some(name), _) => (Word::Name(name.trim_end()), name.len()),
                (None, Some(mark)) => mark,
                (None, None) => {
                    let length = ends(rest).find(|end| *end > 0).unwrap_or(rest.len());
                    (Word::Name(rest[..length].trim_end()), length)
                }
            };
            words.push(word);
            rest = rest[length..].trim_start_matches([' ', '\t', '\r']);
        }
        words
    }

    /// The groups in a list, with `>` or commas between their names.
    pub fn find_all(&self, text: &str) -> Result<Vec<usize>, DataError> {
        let mut groups = Vec::new();
        for word in self.words(text) {
            if let Word::Name(name) = word {
                groups.push(self.find(name)?);
            }
        }
        if groups.is_empty() { Ok(vec![self.find(text)?]) } else { Ok(distinct(groups)) }
    }

    fn longest_name<'a>(&self, text: &'a str) -> Option<&'a str> {
        let longest = self.names().iter().map(String::len).max()?;
        let starts = ends(text).map(|end| &text[..end]);
        let starts = starts.take_while(|start| start.trim_end().len() <= longest);
        starts.filter(|start| !start.is_empty() && self.find(start.trim_end()).is_ok()).last()
    }
}

/// The mark that `text` begins with, and its length.
fn mark(text: &str) -> Option<(Word<'static>, usize)> {
    if text.starts_with("->") {
        return Some((Word::Arrow, 2));
    }
    let first = text.chars().next().filter(|first| MARKS.contains(first))?;
    let word = match first {
        '>' | '→' => Word::Arrow,
        '{' => Word::Open,
        '}' => Word::Close,
        _ => Word::Comma,
    };
    Some((word, first.len_utf8()))
}

/// The places where a name could end.
fn ends(text: &str) -> impl Iterator<Item = usize> {
    let places = text.char_indices().map(|(place, _)| place);
    places.filter(|place| mark(&text[*place..]).is_some()).chain([text.len()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_can_stand_in_a_list() {
        let names = ["0", "1", "1,0", ">5 cells", "CD4-", "CD4-positive, alpha-beta T", "a{b};c"];
        let groups = Groups::new(&names);
        for separator in [", ", " > ", ";", "->", " → "] {
            for first in 0..names.len() {
                for second in (0..names.len()).filter(|second| *second != first) {
                    let text = format!("{}{separator}{}", names[first], names[second]);
                    assert_eq!(groups.find_all(&text), Ok(vec![first, second]), "{text}");
                }
            }
        }
        assert!(groups.find_all("1,7").unwrap_err().to_string().contains("\"7\""));
    }
}
