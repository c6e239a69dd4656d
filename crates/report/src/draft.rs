use crate::{Figure, Page};

const LONGEST_NAME: usize = 120;

/// The page so far, and its figures with their file names.
#[derive(Default)]
pub(crate) struct Draft {
    pub page: Page,
    pub figures: Vec<(String, Figure)>,
    /// The start of the next figures' file names.
    pub prefix: String,
}

impl Draft {
    pub fn figure(&mut self, figure: Figure) {
        self.page.figure(&figure);
        let title = format!("{} {}", self.prefix, figure.title).to_lowercase();
        let words = title.split(|letter: char| !letter.is_ascii_alphanumeric());
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        let plain: String = words.join("-").chars().take(LONGEST_NAME).collect();
        let mut name = plain.clone();
        let mut number = 1;
        while self.figures.iter().any(|(taken, _)| *taken == name) {
            number += 1;
            name = format!("{plain}-{number}");
        }
        self.figures.push((name, figure));
    }
}
