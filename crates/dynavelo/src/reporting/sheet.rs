use std::collections::HashMap;
use std::path::Path;

use dynavelo_io::{IoError, read_csv};
use dynavelo_report::Page;

/// The rows of a table that a page shows.
const MOST_SHOWN: usize = 300;
/// Columns of names, which may look like numbers.
const NAMES: [&str; 10] = [
    "group",
    "feature",
    "gene",
    "regulator",
    "target",
    "perturbation",
    "path",
    "fate",
    "from",
    "to",
];

/// Some rows of one of our tables.
pub(super) struct Sheet {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    /// The rows in the file.
    total: usize,
}

/// One of them.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    header: &'a [String],
    fields: &'a [String],
}

impl<'a> Row<'a> {
    pub fn text(self, column: &str) -> &'a str {
        self.header.iter().position(|name| name == column).map_or("", |place| &self.fields[place])
    }

    pub fn number(self, column: &str) -> f32 {
        self.text(column).parse().unwrap_or(f32::NAN)
    }
}

impl Sheet {
    /// Keeps the rows whose fields in `columns` are `wanted`.
    pub fn read<const N: usize>(
        path: &Path,
        columns: [&str; N],
        mut wanted: impl FnMut([&str; N]) -> bool,
    ) -> Result<Self, IoError> {
        let (mut sheet, mut places) =
            (Self { header: Vec::new(), rows: Vec::new(), total: 0 }, [None; N]);
        read_csv(path, |fields| {
            let owned = || fields.iter().copied().map(String::from).collect();
            if sheet.header.is_empty() {
                (sheet.header, places) =
                    (owned(), columns.map(|column| fields.iter().position(|name| *name == column)));
            } else {
                sheet.total += 1;
                sheet.rows.extend(
                    wanted(places.map(|place| place.map_or("", |place| fields[place]))).then(owned),
                );
            }
            true
        })?;
        Ok(sheet)
    }

    pub fn whole(path: &Path) -> Result<Self, IoError> {
        Self::read(path, [], |[]| true)
    }

    /// The first `most` rows for each value of `column`.
    pub fn first_of_each(path: &Path, column: &str, most: usize) -> Result<Self, IoError> {
        let mut counts = HashMap::<String, usize>::new();
        Self::read(path, [column], |[value]| {
            let count = counts.entry(value.into()).or_default();
            *count += 1;
            *count <= most
        })
    }

    pub fn header(&self) -> &[String] {
        &self.header
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        self.rows.iter().map(|fields| Row { header: &self.header, fields })
    }

    /// The rows by their `key`, in order of first mention.
    pub fn by<K: Clone + Eq + std::hash::Hash>(
        &self,
        key: impl Fn(Row) -> K,
    ) -> Vec<(K, Vec<Row<'_>>)> {
        let (mut groups, mut places) = (Vec::new(), HashMap::new());
        for row in self.rows() {
            let place = *places.entry(key(row)).or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), || (key(row), Vec::new()));
            groups[place].1.push(row);
        }
        groups
    }

    /// By ascending `key`.
    pub fn sorted(mut self, key: impl Fn(Row) -> f32) -> Self {
        let key = |fields: &[String]| key(Row { header: &self.header, fields }).min(f32::MAX);
        let mut keyed: Vec<_> = self.rows.drain(..).map(|fields| (key(&fields), fields)).collect();
        keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self { rows: keyed.into_iter().map(|(_, fields)| fields).collect(), ..self }
    }

    pub fn show(&self, page: &mut Page, file: &str) {
        let shown = |(field, column): (&String, &String)| match field.parse() {
            Ok(number) if field.contains(['.', 'e']) && !NAMES.contains(&column.as_str()) => {
                rounded(number)
            }
            _ => field.clone(),
        };
        let rows: Vec<Vec<String>> = self
            .rows
            .iter()
            .take(MOST_SHOWN)
            .map(|row| row.iter().zip(&self.header).map(shown).collect())
            .collect();
        page.text(&format!("{} of the {} rows of {file}:", rows.len(), self.total));
        page.table(&self.header, &rows);
    }
}

pub(super) fn rounded(number: f64) -> String {
    if number == 0.0 || number.abs() >= 1e-3 {
        format!("{number:.3}")
    } else {
        format!("{number:.1e}")
    }
}
