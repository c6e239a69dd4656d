use std::path::Path;

use crate::IoError;

/// Writes a CSV file from its rows, the header first.
pub fn write_csv(path: &Path, rows: impl IntoIterator<Item = Vec<String>>) -> Result<(), IoError> {
    let write = || -> csv::Result<()> {
        let mut writer = csv::Writer::from_path(path)?;
        for row in rows {
            writer.write_record(row.into_iter().map(as_text))?;
        }
        Ok(writer.flush()?)
    };
    write().map_err(IoError::writing(path))
}

/// Spreadsheets run a field that begins like a formula, unless an apostrophe comes first.
fn as_text(field: String) -> String {
    let formula =
        field.starts_with(['=', '+', '-', '@', '\t', '\r']) && field.parse::<f64>().is_err();
    if formula { format!("'{field}") } else { field }
}

#[cfg(test)]
mod tests {
    #[test]
    fn formulas_become_text_and_numbers_stay() {
        let fields = ["=A1", "-1e-3", "-x", "Cd4"].map(|field| super::as_text(field.into()));
        assert_eq!(fields, ["'=A1", "-1e-3", "'-x", "Cd4"]);
    }
}
