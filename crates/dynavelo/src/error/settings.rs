/// Settings that do not go together, or with the inputs. A setting goes by the name of its field.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum SettingsError {
    #[error("{first} cannot be used with {second}; leave one out")]
    Conflict { first: &'static str, second: &'static str },
    #[error("{given} has no meaning without {missing}")]
    Incomplete { given: &'static str, missing: &'static str },
    #[error("{setting} works only with input files and an output folder")]
    NeedsFiles { setting: &'static str },
    #[error(
        "there is no member {member} of {ensemble}, as they count from 1 to the size of the ensemble"
    )]
    Member { member: usize, ensemble: usize },
    #[error(
        "the paper's recipe takes a layer of velocities, and no {given}; use the anchored recipe for that"
    )]
    NotForPaper { given: &'static str },
    #[error(
        "Dynamo's field takes RNA alone, and none of the options for batches, ensembles or training; leave out {given}"
    )]
    NotForDynamo { given: &'static str },
    #[error("two networks are compared by regression, in a table alone; leave out {given}")]
    NotForChanges { given: &'static str },
    #[error(
        "there is no layer of results {name:?}; the layers are x, vx, y or vy, then _pred_mean, _pred_std or _pred_spread, such as vx_pred_mean; or none"
    )]
    Layer { name: String },
    #[error("a forecast needs two time points")]
    NoTimePoints,
    #[error(
        "a forecast has from 1 to 1,000 steps, and from splicing just one, as unspliced counts are on another scale than its input; it cannot have {steps}"
    )]
    SplicingSteps { steps: usize },
    #[error("each sample needs a name of its own, and {name:?} is not")]
    SampleName { name: String },
    #[error(
        "a sample's name becomes a folder, so it cannot have a slash, colon or control character, or begin with a full stop, as {name:?} does"
    )]
    FolderName { name: String },
    #[error("give either motif scores, or peaks to compute them from")]
    ScoresAndPeaks,
    #[error("nothing says where motifs occur in the peaks")]
    NoSites,
    #[error("motifs are either matched already or scanned for")]
    MatchesAndProfiles,
    #[error("there are no sequences to scan")]
    NoGenome,
}

impl SettingsError {
    /// The first of these settings that is given.
    pub(crate) fn first_given<const N: usize>(
        settings: [(&'static str, bool); N],
    ) -> Option<&'static str> {
        settings.into_iter().find(|(_, is_given)| *is_given).map(|(name, _)| name)
    }

    /// Fails if more than one of these settings is given.
    pub(crate) fn at_most_one<const N: usize>(
        settings: [(&'static str, bool); N],
    ) -> Result<(), Self> {
        let mut given = settings.into_iter().filter(|(_, is_given)| *is_given);
        match (given.next(), given.next()) {
            (Some((first, _)), Some((second, _))) => Err(Self::Conflict { first, second }),
            _ => Ok(()),
        }
    }
}
