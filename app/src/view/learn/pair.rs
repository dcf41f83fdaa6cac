//! The grammar's context and reply that the lesson follows from step to step.

use adapbridge_lab::{
    corpus::grammar::{Context, Grammar, sentence},
    metrics::question::{PairChoice, Question, Trial},
};
use leptos::prelude::*;

use crate::view::figure::fields::{Setting, numbered};

#[derive(Clone, Copy)]
pub struct Pair {
    context: Setting,
    reply: Setting,
    /// The context until the visitor picks one.
    first: usize,
}

impl Pair {
    pub fn new() -> Self {
        Self { context: Setting::new("context"), reply: Setting::new("reply"), first: 0 }
    }

    /// Opens on a "yes" that the recorded model would begin as a refusal, for a sampler to mix.
    pub fn contested() -> Self {
        Self { first: 8, ..Self::new() }
    }

    /// The places of the context and of the reply.
    pub fn places(self) -> (usize, usize) {
        let within = |setting: Setting, count| setting.get().filter(|&at| at < count);
        let context = within(self.context, Grammar::DIALOGUE.contexts().len());
        (context.unwrap_or(self.first), within(self.reply, Grammar::DIALOGUE.replies).unwrap_or(0))
    }

    pub fn context(self) -> Context {
        Grammar::DIALOGUE.contexts().nth(self.places().0).expect("its place is within the count")
    }

    pub fn inspect(self, trial: Option<Trial>) -> Question {
        let context = self.context();
        let reply = sentence(&context.replies[self.places().1].plain());
        Question::Inspect { pair: PairChoice::Typed { context: context.text.into(), reply }, trial }
    }

    pub fn choose_context(self) -> AnyView {
        let contexts = Grammar::DIALOGUE.contexts().map(|context| context.text.into());
        let shown = Signal::derive(move || self.places().0.to_string());
        self.context.select_or("Context", numbered(contexts).into(), shown)
    }

    pub fn choose(self) -> AnyView {
        let replies =
            move || numbered(self.context().replies.iter().map(|reply| sentence(&reply.plain())));
        (self.choose_context(), self.reply.select("Gold reply", Signal::derive(replies))).into_any()
    }
}
