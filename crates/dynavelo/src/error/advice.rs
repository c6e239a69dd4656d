//! The settings that remedy each error.

use dynavelo_anchors::AnchorError;
use dynavelo_core::Advice;
use dynavelo_io::IoError;
use dynavelo_prep::PrepError;

use super::{Error, SettingsError};

impl Error {
    /// What a setting could do about it.
    pub fn advice(&self) -> Option<Advice> {
        let sentence = match self {
            Self::Io(IoError::Exists { .. }) => "To replace it, give {force}",
            Self::Io(IoError::NotExpression { .. }) => {
                "Name a layer that has such values with {layer}, or make them from counts with prepare"
            }
            Self::NoGuide(_) => {
                "Training needs a guide: {guide} names a layer of RNA velocities or a column of times, {root} the cell type that cells start from, and prepare computes velocities from spliced and unspliced counts"
            }
            Self::NoNames(_) => "A text matrix without any names needs {gene_names}",
            Self::TooManyLayers(_) => "{layers} chooses fewer layers",
            Self::Members(_) => "Name the folders of all members in order, from {member} 1 on",
            Self::NeedsField { .. } => "Fit one with {method} dynamo",
            Self::OtherMotif { .. } => {
                "Prepare them with {motif_genes} and the motifs.csv of the training data"
            }
            Self::Footprint(_) => "{no_check} predicts them anyway",
            Self::Unfinished { .. } => "Go on with {resume}, or start again with {force}",
            Self::Interrupted { .. } => "{resume} goes on from there",
            Self::Anchor(AnchorError::NoLabels) => "Name their column with {label}",
            Self::Anchor(AnchorError::Noise { .. }) => {
                "If cells do move from one type into others, name that {root}, or choose another {guide}; {no_check} trains on this one anyway"
            }
            Self::Anchor(AnchorError::Contradicted(_)) => {
                "Choose another layer, or a column of times, with {guide}; {no_check} trains on this one anyway"
            }
            Self::Prep(error) => for_preparation(error.problem())?,
            Self::Settings(error) => for_settings(error)?,
            _ => return None,
        };
        Some(Advice(sentence))
    }
}

fn for_preparation(error: &PrepError) -> Option<&'static str> {
    Some(match error {
        PrepError::NotCounts(_) => {
            "Name a layer of counts or log-normalised values with {layer}; `raw` means .raw"
        }
        PrepError::MostCellsFail { .. } => {
            "The options are {min_genes}, {min_counts}, {max_counts}, {max_mito} and {no_qc}"
        }
        PrepError::NoGcContent => "Give the {genome} or {peak_gc}",
        PrepError::NoMotifs { .. } => {
            "Pair them in a table for {motif_genes}, or lower {min_tf_cells}"
        }
        _ => return None,
    })
}

fn for_settings(error: &SettingsError) -> Option<&'static str> {
    Some(match error {
        SettingsError::NoTimePoints => "Give {earlier} and {later}, or {rna}",
        SettingsError::NoSites => "Give either {matches}, or {genome} with {motif_profiles}",
        SettingsError::MatchesAndProfiles => "Give either {matches} or {motif_profiles}",
        SettingsError::NoGenome => "Scanning for {motif_profiles} needs the {genome}",
        _ => return None,
    })
}
