//! Figures.

/// Text as it must stand in XML or HTML. Control characters, which XML cannot hold, become spaces.
pub fn escaped(text: &str) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    entities.into_iter().fold(text.replace(char::is_control, " "), |text, (letter, entity)| {
        text.replace(letter, entity)
    })
}
