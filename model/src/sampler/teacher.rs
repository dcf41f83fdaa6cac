use adapbridge_lab::{event::Levels, schedule::Time};
use serde::{Deserialize, Serialize};

use super::{Coin, Mix, Probe, Sampler};
use crate::{ModelError, batch::Batch};

/// The paper's "Transformer" baseline.
#[derive(Default, Serialize, Deserialize)]
pub struct Teacher {}

impl Sampler for Teacher {
    const NAME: &'static str = "teacher";
    const ABOUT: &'static str = "Teacher forcing: the decoder only ever reads gold words.";

    fn levels(&self, _: Time) -> Levels {
        Levels::default()
    }

    async fn mix(&self, batch: &Batch<'_>, _: Time, model: &Probe<'_>) -> Result<Mix, ModelError> {
        model.explain(|it| it.coin = Coin::None);
        Ok(Mix::gold(batch))
    }
}
