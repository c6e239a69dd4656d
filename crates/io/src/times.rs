//! Labels such as `E12.5` or `-72h`, as times.

const MINUS_SIGNS: [char; 3] = ['-', '−', '–'];

/// A label, taken apart.
struct Time {
    size: f64,
    /// Whether a minus sign or a hyphen stands before the number.
    has_dash: bool,
    /// Whether that follows a word, as in `day-3`, where it may be only a hyphen.
    is_joined: bool,
    /// All else, with `#` for the number and its sign.
    unit: String,
}

impl Time {
    fn parse(text: &str) -> Option<Self> {
        if let Ok(number) = text.parse::<f64>() {
            let has_dash = number.is_sign_negative();
            return Some(Self { size: number.abs(), has_dash, is_joined: false, unit: "#".into() });
        }
        let start = text.find(|letter: char| letter.is_ascii_digit())?;
        let has_point = text[..start]
            .strip_suffix('.')
            .is_some_and(|word| !word.ends_with(char::is_alphabetic));
        let start = start - usize::from(has_point);
        let end = text.rfind(|letter: char| letter.is_ascii_digit())? + 1;
        let before = &text[..start];
        let word = before
            .strip_suffix(MINUS_SIGNS)
            .or(before.trim().strip_prefix(MINUS_SIGNS).filter(|rest| rest.is_empty()));
        Some(Self {
            size: text[start..end].parse().ok()?,
            has_dash: word.is_some(),
            is_joined: word.is_some_and(|word| word.ends_with(char::is_alphabetic)),
            unit: format!("{}#{}", word.unwrap_or(before.trim_suffix('+')), &text[end..])
                .replace(' ', ""),
        })
    }
}

/// As [`Column::to_times`](crate::Column::to_times).
pub(crate) fn of_labels(labels: &[String]) -> Result<Vec<f64>, Vec<String>> {
    let mut times = Vec::new();
    let mut first = None;
    for label in labels {
        let text = label.trim().to_lowercase();
        if ["", "na", "nan"].contains(&text.as_str()) {
            times.push(None);
            continue;
        }
        let time = Time::parse(&text).ok_or_else(|| vec![label.clone()])?;
        let (example, unit) = first.get_or_insert_with(|| (label.clone(), time.unit.clone()));
        if *unit != time.unit {
            return Err(vec![example.clone(), label.clone()]);
        }
        times.push(Some(time));
    }
    let are_hyphens = times.iter().flatten().all(|time| time.is_joined);
    let number = |time: Option<Time>| match time {
        Some(time) if time.has_dash && !are_hyphens => -time.size,
        Some(time) => time.size,
        None => f64::NAN,
    };
    Ok(times.into_iter().map(number).collect())
}

#[cfg(test)]
mod tests {
    use crate::Column;

    #[test]
    fn labels_are_times_only_if_they_share_their_unit() {
        let times =
            |labels: &str| Column::Text(labels.split('|').map(String::from).collect()).to_times();
        assert_eq!(times("E12.5|e9|E 10"), Ok(vec![12.5, 9.0, 10.0]));
        assert_eq!(times("-1|2.5e1"), Ok(vec![-1.0, 25.0]));
        assert!(times("0h|NA|3 h").is_ok_and(|times| times[1].is_nan() && times[2] == 3.0));
        assert_eq!(times("-72h|−24h|0h|+6h"), Ok(vec![-72.0, -24.0, 0.0, 6.0]));
        assert_eq!(times("- 2h|.5h|.25h"), Ok(vec![-2.0, 0.5, 0.25]));
        assert_eq!(times("D-3|D0|D2"), Ok(vec![-3.0, 0.0, 2.0]));
        assert_eq!(times("day -3|day -1"), Ok(vec![-3.0, -1.0]));
        assert_eq!(times("day-1|day-3"), Ok(vec![1.0, 3.0]));
        assert_eq!(times("12h|2d"), Err(vec!["12h".into(), "2d".into()]));
        assert_eq!(times("day1|early"), Err(vec!["early".into()]));
        assert_eq!(times("1,5h"), Err(vec!["1,5h".into()]));
    }
}
