//! What a result says of each cell.

use dynavelo_anchors::Anchors;
use dynavelo_core::stats::scaled_ranks;
use dynavelo_io::Column;
use dynavelo_model::Estimate;

pub(crate) type NamedColumn = (&'static str, Column);

/// The model's times, as they come chunk by chunk.
#[derive(Default)]
pub(super) struct LatentTimes {
    means: Vec<f32>,
    stds: Vec<f32>,
    spreads: Vec<f32>,
}

impl LatentTimes {
    pub fn add(&mut self, time: &Estimate) {
        self.means.extend(&time.mean);
        self.stds.extend(time.std.iter().flatten());
        self.spreads.extend(time.spread.iter().flatten());
    }

    /// Those that the model has.
    pub fn into_columns(self) -> Vec<NamedColumn> {
        let all = [
            ("latent_time", scaled_ranks(&self.means)),
            ("latent_time_mean", self.means),
            ("latent_time_std", self.stds),
            ("latent_time_spread", self.spreads),
        ];
        let given = all.into_iter().filter(|(_, values)| !values.is_empty());
        given.map(|(name, values)| (name, Column::from(&values[..]))).collect()
    }
}

pub(crate) fn anchor_columns(anchors: &Anchors) -> Vec<NamedColumn> {
    vec![
        (
            "latent_time_status",
            Column::of_labels(anchors.statuses().iter().map(|status| status.name())),
        ),
        ("latent_time_island", Column::of_labels(anchors.islands().iter().map(usize::to_string))),
        ("guide_redirected", Column::Flags(anchors.redirected().into())),
    ]
}

/// For a model without a clock: the same, after the anchors' order as latent time.
pub(crate) fn timed_columns(anchors: &Anchors) -> Vec<NamedColumn> {
    let mut columns = vec![("latent_time", Column::from(&scaled_ranks(anchors.times())[..]))];
    columns.extend(anchor_columns(anchors));
    columns
}
