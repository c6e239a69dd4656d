use dynavelo_core::monitor::Monitor;
use dynavelo_core::tables::{DifferenceRow, Row};
use dynavelo_io::{Outlet, Output};

use crate::analysis::{animals, basis};
use crate::results::commit_analysis;
use crate::{Analysis, Error};

/// Writes how each feature's velocity differs in each group: the second side minus the first. Each analysis is one animal.
pub fn compare(
    first: &[Analysis],
    second: &[Analysis],
    output: &Output,
    monitor: &dyn Monitor,
) -> Result<(), Error> {
    let basis = basis(first.iter().chain(second), &());
    let mut outlet = Outlet::table_file(output, &[DifferenceRow::SCHEMA.file], basis)?;
    let comparison = dynavelo_perturb::compare(&animals(first), &animals(second), monitor)?;
    comparison.describe(monitor);
    outlet.write_table(comparison.rows())?;
    commit_analysis(outlet, output, monitor)
}
