//! Answers about one pair or one prefix. None changes the run.

use adapbridge_lab::question::{Answer, Question};

use crate::{ModelError, Trainer};

impl Trainer {
    pub async fn answer(&mut self, question: &Question) -> Result<Answer, ModelError> {
        match question {
            Question::Reply { context } => Ok(Answer::Reply(self.model().reply(context).await?)),
        }
    }
}
