//! The columns of every table, declared once for writers, the report, Python and the manual.
//!
//! Each table is a struct with a field for each column. Analyses give their results as such rows.
//!
//! ```
//! use dynavelo_core::tables::{FlowRow, Row, schema_of};
//!
//! let header = ["from", "to", "net_flow"];
//! assert_eq!(schema_of(&header), Some(FlowRow::SCHEMA));
//! ```

mod comparisons;
mod fits;
mod networks;
mod perturbations;
mod schema;
mod trajectories;

pub use comparisons::{DifferenceRow, OtherRescueRow, RescueRow, TrueRescueRow};
pub use fits::{MotifRow, RegulationRow, SampleRow, TrainingRow, VarianceRow};
pub use networks::{EdgeChangeRow, EdgeInCellRow, EdgeInTimeRow, EdgeRow, HubRow, TrueEdgeRow};
pub use perturbations::{AgreementRow, EffectRow, FateShiftRow, LineageRow, SummaryRow};
pub use schema::{ColumnSpec, ColumnType, Field, Optional, Rounded, Row, Schema};
pub use trajectories::{
    DisplacementRow, DriverRow, FateRow, FlowRow, TrendDifferenceRow, TrendRow,
};

/// Every table, in the order of the manual.
pub const SCHEMAS: &[&Schema] = &[
    MotifRow::SCHEMA,
    SampleRow::SCHEMA,
    TrainingRow::SCHEMA,
    EdgeRow::SCHEMA,
    HubRow::SCHEMA,
    EdgeChangeRow::SCHEMA,
    EdgeInCellRow::SCHEMA,
    EdgeInTimeRow::SCHEMA,
    LineageRow::SCHEMA,
    EffectRow::SCHEMA,
    SummaryRow::SCHEMA,
    FateShiftRow::SCHEMA,
    AgreementRow::SCHEMA,
    DifferenceRow::SCHEMA,
    RescueRow::SCHEMA,
    OtherRescueRow::SCHEMA,
    TrueRescueRow::SCHEMA,
    FlowRow::SCHEMA,
    FateRow::SCHEMA,
    TrendRow::SCHEMA,
    DriverRow::SCHEMA,
    TrendDifferenceRow::SCHEMA,
    DisplacementRow::SCHEMA,
    VarianceRow::SCHEMA,
    RegulationRow::SCHEMA,
    TrueEdgeRow::SCHEMA,
];

/// The table that has this header, if it is one of ours.
pub fn schema_of(header: &[impl AsRef<str>]) -> Option<&'static Schema> {
    SCHEMAS.iter().copied().find(|schema| schema.describes(header))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_header_belongs_to_one_table() {
        for schema in SCHEMAS {
            let header: Vec<&str> = schema.columns.iter().map(|column| column.name).collect();
            let owners: Vec<_> = SCHEMAS.iter().filter(|other| other.describes(&header)).collect();
            assert_eq!(owners, [schema]);
        }
        assert_eq!(schema_of(&["gene", "rank"]), None);
    }

    #[test]
    fn a_table_from_before_columns_were_added_is_known() {
        let header = "gene,rank,score,rescue_rate_rna,rescue_rate_motif,rescues,p,dose,score_low,\
            score_high,rank_low,rank_high,top_three,unit,expression_change";
        assert_eq!(schema_of(&Vec::from_iter(header.split(','))), Some(RescueRow::SCHEMA));
    }
}
