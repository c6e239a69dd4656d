use crate::sheet::Sheet;
use crate::{Map, ReadError, Rows, Sample, Table};
use dynavelo_core::Kind;

/// A table, with what else its figures draw on.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub table: &'a Table,
    /// Unless the table is across samples.
    pub sample: Option<&'a Sample>,
    /// The genes that the user asked for.
    pub genes: &'a [String],
}

/// The rows to show below a table's figures, if any.
pub(super) type Shown = Result<Option<Sheet>, ReadError>;

impl<'a> Subject<'a> {
    pub(super) fn rows(self) -> &'a dyn Rows {
        &*self.table.rows
    }

    /// The sample and its RNA picture, if there is one.
    pub(super) fn mapped(self) -> Option<(&'a Sample, Map<'a>)> {
        self.sample.zip(self.sample?.map(Kind::Rna))
    }
}
