//! The manual's page of tables is made from their declarations.

use std::fmt::Write;

use dynavelo::core::tables::SCHEMAS;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/tables.md");
const OPENING: &str = "# Tables

The columns of every CSV file, under its usual name. Only some runs write those marked with *.
An empty field is a number that could not be computed.
";

#[test]
fn the_manual_has_the_columns_of_every_table() {
    let mut page = String::from(OPENING);
    for schema in SCHEMAS {
        write!(
            page,
            "\n## {}\n\n{}\n\n| Column | Meaning |\n|---|---|\n",
            schema.file, schema.about
        )
        .unwrap();
        for column in schema.columns {
            let mark = if column.is_optional { " *" } else { "" };
            writeln!(page, "| `{}`{mark} | {} |", column.name, column.meaning).unwrap();
        }
    }
    if std::env::var_os("DYNAVELO_UPDATE_MANUAL").is_some() {
        std::fs::write(PAGE, &page).unwrap();
    }
    let is_current = std::fs::read_to_string(PAGE).unwrap() == page;
    assert!(is_current, "run this test with DYNAVELO_UPDATE_MANUAL=1");
}
