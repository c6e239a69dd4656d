use std::collections::HashMap;

use dynavelo_core::tables::ColumnType;

use crate::numbers::rounded;
use crate::{Page, ReadError, Rows, Series, Table};

/// The rows of a table that a page shows.
const MOST_SHOWN: usize = 300;

/// Some rows of one of our tables.
pub(crate) struct Sheet {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    /// The rows in the file.
    total: usize,
}

/// One of them.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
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
        rows: &dyn Rows,
        columns: [&str; N],
        mut wanted: impl FnMut([&str; N]) -> bool,
    ) -> Result<Self, ReadError> {
        let mut sheet = Self { header: Vec::new(), rows: Vec::new(), total: 0 };
        let mut places = [None; N];
        rows.read(&mut |fields| {
            let owned = || fields.iter().copied().map(String::from).collect();
            if sheet.header.is_empty() {
                sheet.header = owned();
                places = columns.map(|column| fields.iter().position(|name| *name == column));
                return;
            }
            sheet.total += 1;
            if wanted(places.map(|place| place.map_or("", |place| fields[place]))) {
                sheet.rows.push(owned());
            }
        })?;
        Ok(sheet)
    }

    pub fn whole(rows: &dyn Rows) -> Result<Self, ReadError> {
        Self::read(rows, [], |[]| true)
    }

    /// The first `most` rows for each value of `column`.
    pub fn first_of_each(rows: &dyn Rows, column: &str, most: usize) -> Result<Self, ReadError> {
        let mut counts = HashMap::<String, usize>::new();
        Self::read(rows, [column], |[value]| {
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
        let mut groups = Vec::new();
        let mut places = HashMap::new();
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

    pub fn show(&self, page: &mut Page, table: &Table) {
        let is_text = |column: &str| table.schema.type_of(column) == ColumnType::Text;
        let shown = |(field, column): (&String, &String)| match field.parse() {
            Ok(number) if field.contains(['.', 'e']) && !is_text(column) => rounded(number),
            _ => field.clone(),
        };
        let rows: Vec<Vec<String>> = self
            .rows
            .iter()
            .take(MOST_SHOWN)
            .map(|row| row.iter().zip(&self.header).map(shown).collect())
            .collect();
        page.text(&format!("{} of the {} rows of {}:", rows.len(), self.total, table.name));
        page.table(&self.header, &rows);
    }
}

/// A curve through the rows' values in two columns.
pub(crate) fn series(name: &str, rows: &[Row], x: &str, y: &str) -> Series {
    let points = rows.iter().map(|row| [row.number(x), row.number(y)]).collect();
    Series { name: name.into(), points, band: None }
}
