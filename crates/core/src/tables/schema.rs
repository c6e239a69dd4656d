//! What a table is made of.

use crate::Kind;

/// This many headings tell a table from all others.
const TELLING_COLUMNS: usize = 6;

/// One entry of a table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field<'a> {
    /// Text, which stays text in a spreadsheet.
    Text(&'a str),
    /// A number. NaN is left empty.
    Number(f32),
    /// A number that needs the range or the digits, such as a p-value.
    Precise(f64),
    /// A number that is written with four decimals.
    Rounded(f64),
    /// A whole number.
    Count(usize),
    /// Yes or no.
    Flag(bool),
    /// This table does not have the [`Optional`] column.
    Absent,
}

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    /// Names, however much they look like numbers.
    Text,
    /// Numbers in single precision, some of which may be missing.
    Number,
    /// The same in double precision.
    Precise,
    /// Whole numbers.
    Count,
    /// `true` or `false`.
    Flag,
}

/// One column.
#[derive(Debug, PartialEq, Eq)]
pub struct ColumnSpec {
    /// Its heading.
    pub name: &'static str,
    /// What it holds.
    pub holds: ColumnType,
    /// Whether only some runs write it.
    pub is_optional: bool,
    /// Its line in the manual.
    pub meaning: &'static str,
}

/// One table.
#[derive(Debug, PartialEq, Eq)]
pub struct Schema {
    /// Its usual file.
    pub file: &'static str,
    /// Its paragraph in the manual.
    pub about: &'static str,
    /// Its columns, in order.
    pub columns: &'static [ColumnSpec],
}

impl Schema {
    /// Whether a header begins with the columns that this table always has.
    ///
    /// New columns go at the end, so a stored table of many columns may stop short.
    pub fn describes(&self, header: &[impl AsRef<str>]) -> bool {
        let required = self.columns.iter().filter(|column| !column.is_optional);
        header.len() >= required.clone().count().min(TELLING_COLUMNS)
            && required.zip(header).all(|(column, heading)| column.name == heading.as_ref())
    }

    /// What the column with this heading holds. Any that the table does not declare holds numbers.
    pub fn type_of(&self, heading: &str) -> ColumnType {
        let column = self.columns.iter().find(|column| column.name == heading);
        column.map_or(ColumnType::Number, |column| column.holds)
    }
}

/// A row of one of the tables.
pub trait Row {
    /// Its table.
    const SCHEMA: &'static Schema;

    /// An entry for each column.
    fn fields(&self) -> impl IntoIterator<Item = Field<'_>>;
}

/// The entry of a column that only some runs write. All rows of a table have it, or none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Optional(pub Option<f32>);

/// A number that is written with four decimals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rounded(pub f64);

/// A type that a row's field may have.
pub(super) trait Entry {
    const TYPE: ColumnType;
    const IS_OPTIONAL: bool = false;

    fn field(&self) -> Field<'_>;
}

macro_rules! entries {
    ($($type:ty: $holds:ident, $value:ident => $field:expr;)*) => {$(
        impl Entry for $type {
            const TYPE: ColumnType = ColumnType::$holds;

            fn field(&self) -> Field<'_> {
                let $value = *self;
                $field
            }
        }
    )*};
}

entries! {
    &str: Text, text => Field::Text(text);
    Kind: Text, kind => Field::Text(kind.name());
    f32: Number, number => Field::Number(number);
    f64: Precise, number => Field::Precise(number);
    Rounded: Precise, number => Field::Rounded(number.0);
    usize: Count, count => Field::Count(count);
    Option<usize>: Number, count => count.map_or(Field::Number(f32::NAN), Field::Count);
    bool: Flag, flag => Field::Flag(flag);
}

impl Entry for Optional {
    const TYPE: ColumnType = ColumnType::Number;
    const IS_OPTIONAL: bool = true;

    fn field(&self) -> Field<'_> {
        self.0.map_or(Field::Absent, Field::Number)
    }
}

/// Declares a row. Its doc comments are also the manual's text.
macro_rules! table {
    (
        $(#[doc = $about:literal])+
        pub struct $name:ident<$life:lifetime> in $file:literal {
            $($(#[doc = $meaning:literal])+ pub $column:ident: $type:ty,)+
        }
    ) => {
        $(#[doc = $about])+
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct $name<$life> {
            $($(#[doc = $meaning])+ pub $column: $type,)+
        }

        impl<$life> $crate::tables::schema::Row for $name<$life> {
            const SCHEMA: &'static $crate::tables::schema::Schema = &$crate::tables::schema::Schema {
                file: $file,
                about: concat!($($about),+).trim_ascii(),
                columns: &[$($crate::tables::schema::ColumnSpec {
                    name: stringify!($column),
                    holds: <$type as $crate::tables::schema::Entry>::TYPE,
                    is_optional: <$type as $crate::tables::schema::Entry>::IS_OPTIONAL,
                    meaning: concat!($($meaning),+).trim_ascii(),
                },)+],
            };

            fn fields(&self) -> impl IntoIterator<Item = $crate::tables::schema::Field<'_>> {
                [$($crate::tables::schema::Entry::field(&self.$column),)+]
            }
        }
    };
}

pub(super) use table;
