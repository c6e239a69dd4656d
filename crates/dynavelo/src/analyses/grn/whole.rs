//! Every edge, where the table has only the strongest.

use dynavelo_core::Features;
use dynavelo_grn::{Block, ScoredBlock};
use dynavelo_io::{AnnDataWriter, IoError, Place, RowWriter, key_part};

/// Regulators × targets, with two layers for each group.
pub(super) struct WholeNetworks {
    file: AnnDataWriter,
    /// Those of the group whose blocks are coming.
    layers: Vec<RowWriter>,
}

impl WholeNetworks {
    pub fn new(place: Place, features: &Features, block: Block) -> Result<Self, IoError> {
        let rows: Vec<String> =
            block.regulators.iter().map(|feature| features.label(*feature)).collect();
        Ok(Self {
            file: AnnDataWriter::over_features(place, &rows, features, block.targets)?,
            layers: Vec::new(),
        })
    }

    pub fn add(&mut self, block: &ScoredBlock) -> Result<(), IoError> {
        if block.first == 0 {
            self.layers.clear();
            for what in ["jacobian", "effect"] {
                let key = format!("layers/{what}_{}", key_part(block.group));
                self.layers.push(self.file.rows(&key, block.effects.ncols())?);
            }
        }
        for (layer, values) in self.layers.iter().zip([&block.jacobian, &block.effects]) {
            layer.write_from(block.first, values.view())?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<(), IoError> {
        drop(self.layers);
        self.file.finish().map(drop)
    }
}
