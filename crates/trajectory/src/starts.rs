//! The cells that trajectories are generated through.

use dynavelo_core::stats::distinct;
use dynavelo_core::{ALL, CellPath, Fitted};

use crate::{Fates, TrajectoryError};

/// The quantile of time of a late cell. The very last is often an outlier.
const LATE: f32 = 0.9;

/// The cells of these names, without repeats. The name of a cell type stands for a late cell of it.
///
/// ```
/// use dynavelo_trajectory::core::example;
///
/// let names = ["cell7", "stem"].map(String::from);
/// assert_eq!(dynavelo_trajectory::named_cells(&example::wild_type(), &names)?, [7, 134]);
/// # Ok::<(), dynavelo_trajectory::TrajectoryError>(())
/// ```
pub fn named_cells(fitted: &Fitted, names: &[String]) -> Result<Vec<usize>, TrajectoryError> {
    let cells = names.iter().map(|name| fitted.find_cell(name, LATE));
    Ok(distinct(cells.collect::<Result<Vec<_>, _>>()?))
}

/// A mature or late cell of each path's last type, without repeats.
///
/// ```
/// use dynavelo_trajectory::core::{CellPath, example};
///
/// let fitted = example::wild_type();
/// let path = CellPath::parse(fitted.groups(), "A > stem")?;
/// let fates = dynavelo_trajectory::Fates::new(&fitted, None)?;
/// assert_eq!(dynavelo_trajectory::late_cells(&fates, [&path])?, [134]);
/// # Ok::<(), dynavelo_trajectory::TrajectoryError>(())
/// ```
pub fn late_cells<'a>(
    fates: &Fates,
    paths: impl IntoIterator<Item = &'a CellPath>,
) -> Result<Vec<usize>, TrajectoryError> {
    let late = |path: &CellPath| {
        // The types of the path through all cells are in no order.
        let first = if path.name == ALL { 0 } else { path.types.len() - 1 };
        match path.types[first..] {
            [last] if let Some(cell) = fates.mature_cell(last) => Ok(cell),
            _ => fates.fitted.cell_at(&path.types[first..], LATE),
        }
    };
    Ok(distinct(paths.into_iter().map(late).collect::<Result<Vec<_>, _>>()?))
}
