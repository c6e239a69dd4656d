//! One page of all samples and analyses.

use crate::draft::Draft;
use crate::quality::add_quality;
use crate::sections::{self, Subject};
use crate::{Figure, ReadError, Sample, Table};

/// A page, while it is being made: first any tables across samples, then each sample and its tables.
pub struct Report {
    draft: Draft,
    genes: Vec<String>,
}

impl Report {
    /// Starts with the quality of all samples. `genes` are drawn along trajectories, in place of the top drivers.
    pub fn new(samples: &[Sample], genes: Vec<String>) -> Self {
        let mut draft = Draft::default();
        let fits: Vec<_> =
            samples.iter().map(|sample| (sample.heading(), &sample.figures)).collect();
        add_quality(&mut draft.page, &fits);
        Self { draft, genes }
    }

    /// Names the analyses that are `stale` and the folders that were `dropped`, and returns those sentences.
    pub fn leave_out(&mut self, stale: &[String], dropped: &[String]) -> Vec<String> {
        let reasons = [
            (stale, "Left out, as their fit has been replaced or is gone"),
            (dropped, "Left out, as the study no longer has them"),
        ];
        let mut sentences = Vec::new();
        for (names, reason) in reasons.into_iter().filter(|(names, _)| !names.is_empty()) {
            let sentence = format!("{reason}: {}.", names.join(", "));
            self.draft.page.text(&sentence);
            sentences.push(sentence);
        }
        sentences
    }

    /// Adds a section: a sample's maps and tables, or without one, tables across samples.
    ///
    /// Tables of a kind that the page does not show are left out.
    pub fn add(
        &mut self,
        sample: Option<&Sample>,
        mut tables: Vec<Table>,
    ) -> Result<(), ReadError> {
        tables.retain(|table| sections::rank_of(table.schema).is_some());
        tables.sort_by_key(|table| sections::rank_of(table.schema));
        match sample {
            Some(sample) => {
                self.draft.page.section(sample.heading());
                self.draft.prefix.clone_from(&sample.name);
                sample.add_maps(&mut self.draft);
            }
            None if tables.is_empty() => {}
            None => self.draft.page.section("Across samples"),
        }
        for table in &tables {
            self.draft.prefix = table.name.trim_suffix(".csv").into();
            sections::add(&mut self.draft, Subject { table, sample, genes: &self.genes })?;
        }
        Ok(())
    }

    /// The figures, each with a file name of its own, without an ending.
    pub fn figures(&self) -> &[(String, Figure)] {
        &self.draft.figures
    }

    /// The whole document.
    pub fn html(&self, title: &str) -> String {
        self.draft.page.html(title)
    }
}
