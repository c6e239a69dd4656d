use dynavelo::core::stats::mean;
use dynavelo_benches::Scores;

/// Figures by row and column, in order of first mention. Each may be measured several times.
#[derive(Default)]
pub struct Table(Vec<(String, &'static str, f32)>);

impl Table {
    pub fn add(&mut self, row: impl ToString, scores: Scores) {
        self.0.extend(scores.into_iter().map(|(column, value)| (row.to_string(), column, value)));
    }

    /// As Markdown: each figure's mean, with its range.
    pub fn print(&self) {
        let rows = distinct(self.0.iter().map(|entry| &*entry.0));
        let columns = distinct(self.0.iter().map(|entry| entry.1));
        println!("| | {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len() + 1));
        for row in rows {
            let cell = |column: &&str| {
                let values = self
                    .0
                    .iter()
                    .filter(|entry| entry.0 == row && entry.1 == *column)
                    .map(|entry| entry.2);
                let digits = if mean(values.clone()).abs() < 2.0 { 3 } else { 1 };
                match values.clone().reduce(f32::min).zip(values.clone().reduce(f32::max)) {
                    None => String::new(),
                    Some((low, high)) if low == high => format!("{low:.digits$}"),
                    Some((low, high)) => {
                        format!("{:.digits$} ({low:.digits$} to {high:.digits$})", mean(values))
                    }
                }
            };
            println!("| {row} | {} |", columns.iter().map(cell).collect::<Vec<_>>().join(" | "));
        }
        println!();
    }
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    names.fold(Vec::new(), |mut seen, name| {
        seen.extend((!seen.contains(&name)).then_some(name));
        seen
    })
}
