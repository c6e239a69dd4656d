/// Something of the mutants, and the same of the wild types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Genotypes<T> {
    /// Of the mutants.
    pub mutant: T,
    /// Of the wild types.
    pub wild_type: T,
}

impl<T> Genotypes<T> {
    /// Applies `change` to the mutants' part, and then to the wild types'.
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Genotypes<U> {
        Genotypes { mutant: change(self.mutant), wild_type: change(self.wild_type) }
    }

    /// Borrows both parts.
    pub fn as_ref(&self) -> Genotypes<&T> {
        Genotypes { mutant: &self.mutant, wild_type: &self.wild_type }
    }
}
