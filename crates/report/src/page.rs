use std::fmt::Write;

use crate::{Figure, escaped};

/// Every page has this near its start.
pub const GENERATOR: &str = r#"<meta name="generator" content="dynavelo">"#;
/// A shorter table has no search box.
const FEWEST_SEARCHED: usize = 12;

/// An HTML page that loads nothing. All text that it is given stays text.
#[derive(Clone, Debug, Default)]
pub struct Page {
    sections: Vec<String>,
    body: String,
}

impl Page {
    /// Starts a section, which the page's top links to.
    pub fn section(&mut self, title: &str) {
        _ = writeln!(self.body, r#"<h2 id="s{}">{}</h2>"#, self.sections.len(), escaped(title));
        self.sections.push(escaped(title));
    }

    /// Starts a part of a section.
    pub fn heading(&mut self, title: &str) {
        _ = writeln!(self.body, "<h3>{}</h3>", escaped(title));
    }

    /// Adds a paragraph.
    pub fn text(&mut self, text: &str) {
        _ = writeln!(self.body, "<p>{}</p>", escaped(text));
    }

    /// Adds a figure, beside the last one if there is room.
    pub fn figure(&mut self, figure: &Figure) {
        _ = writeln!(self.body, "<figure>{}</figure>", figure.svg());
    }

    /// Adds a table that can be searched.
    pub fn table(&mut self, header: &[String], rows: &[Vec<String>]) {
        let row = |tag: &str, fields: &[String]| {
            fields
                .iter()
                .fold("<tr>".to_string(), |row, field| row + &format!("<{tag}>{}", escaped(field)))
        };
        let search = if rows.len() >= FEWEST_SEARCHED {
            r#"<input type="search" placeholder="Search" aria-label="Search this table">"#
        } else {
            ""
        };
        let body: String = rows.iter().map(|fields| row("td", fields)).collect();
        _ = writeln!(
            self.body,
            r#"<div class="table">{search}<div class="rows"><table><thead>{}<tbody>{body}</table></div></div>"#,
            row("th", header)
        );
    }

    /// The whole document.
    pub fn html(&self, title: &str) -> String {
        let links: String = self
            .sections
            .iter()
            .enumerate()
            .map(|(index, name)| format!(r##"<a href="#s{index}">{name}</a>"##))
            .collect();
        let title = escaped(title);
        let body = &self.body;
        let style = include_str!("page.css");
        let script = include_str!("page.js");
        format!(
            "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">{GENERATOR}<meta name=\"viewport\" content=\"width=device-width\">\n\
             <title>{title}</title><style>{style}</style>\n<h1>{title}</h1><nav>{links}</nav>\n{body}<script>{script}</script></html>\n"
        )
    }
}
