//! The settings of one pass through the model.

use adapbridge_shaders::{Dropout, Precision, token::Ids};

/// How one pass through the encoder or the decoder runs. The default is for inference: it is in
/// f32, and has no gradient or dropout.
#[derive(Default)]
pub struct Pass {
    learns: bool,
    precision: Precision,
    /// The dropout rate, and a random key for each row.
    dropout: Option<(f64, Ids)>,
    /// How many places have applied dropout so far. Each draws from its own number.
    sites: u32,
}

impl Pass {
    pub(super) fn learning(dropout: Option<(f64, Ids)>) -> Self {
        Self { learns: true, dropout, ..Self::default() }
    }

    /// The same pass, with its matrix products at `precision`.
    pub fn with_precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    pub(super) fn learns(&self) -> bool {
        self.learns
    }

    pub(super) fn precision(&self) -> Precision {
        self.precision
    }

    pub(super) fn next_dropout(&mut self) -> Option<Dropout> {
        self.sites += 1;
        self.dropout.clone().map(|(rate, keys)| Dropout { rate, keys, site: self.sites })
    }
}
