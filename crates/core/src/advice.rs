/// A sentence that names settings, each in braces, for an interface to spell in its own way.
///
/// ```
/// use dynavelo_core::Advice;
///
/// let advice = Advice("Name their column with {label}");
/// assert_eq!(advice.spelt(|setting| format!("{setting}=")), "Name their column with label=");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Advice(pub &'static str);

impl Advice {
    /// The sentence, with what `spell` makes of the name of each setting.
    pub fn spelt(self, spell: impl Fn(&str) -> String) -> String {
        let mut sentence = String::new();
        let mut rest = self.0;
        while let Some((before, after)) = rest.split_once('{')
            && let Some((setting, after)) = after.split_once('}')
        {
            sentence += before;
            sentence += &spell(setting);
            rest = after;
        }
        sentence + rest
    }
}
