//! Numbers as figures and tables show them.

/// Four significant digits at most.
pub(crate) fn short_number(value: f32) -> String {
    let rounded: f32 = format!("{value:.3e}").parse().unwrap_or(value);
    let text = if rounded == 0.0 || (1e-3..1e6).contains(&rounded.abs()) {
        (rounded + 0.0).to_string()
    } else {
        format!("{rounded:e}")
    };
    text.replace('-', "−")
}

/// Three decimals, or for a small number two digits.
pub(crate) fn rounded(number: f64) -> String {
    if number == 0.0 || number.abs() >= 1e-3 {
        format!("{number:.3}")
    } else {
        format!("{number:.1e}")
    }
}
