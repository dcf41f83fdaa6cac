//! The menus for the grammar's context and reply that the lesson follows from step to step.

use adapbridge_lab::{
    corpus::grammar::{Context, Grammar, sentence},
    metrics::question::{PairChoice, Question, SamplerOverride},
};
use leptos::prelude::*;

use crate::view::figure::fields::{LinkField, numbered};

#[derive(Clone, Copy)]
pub struct PairPicker {
    context: LinkField,
    reply: LinkField,
    /// The index of the context that is shown until the visitor picks one.
    first: usize,
}

impl PairPicker {
    pub fn new() -> Self {
        Self { context: LinkField::new("context"), reply: LinkField::new("reply"), first: 0 }
    }

    /// Opens on a "yes" that the recorded model would begin as a refusal, for a sampler to mix.
    pub fn contested() -> Self {
        Self { first: 8, ..Self::new() }
    }

    /// The indices of the context and of the reply.
    pub fn indices(self) -> (usize, usize) {
        let within = |setting: LinkField, count| setting.get().filter(|&at| at < count);
        let context = within(self.context, Grammar::DIALOGUE.contexts().len());
        (context.unwrap_or(self.first), within(self.reply, Grammar::DIALOGUE.replies).unwrap_or(0))
    }

    pub fn context(self) -> Context {
        Grammar::DIALOGUE.contexts().nth(self.indices().0).expect("its index is within the count")
    }

    pub fn inspect(self, sampler: Option<SamplerOverride>) -> Question {
        let context = self.context();
        let reply = sentence(&context.replies[self.indices().1].plain());
        Question::Inspect {
            pair: PairChoice::Typed { context: context.text.into(), reply },
            sampler,
        }
    }

    pub fn choose_context(self) -> AnyView {
        let contexts = Grammar::DIALOGUE.contexts().map(|context| context.text.into());
        let shown = Signal::derive(move || self.indices().0.to_string());
        self.context.select_or("Context", numbered(contexts).into(), shown)
    }

    pub fn choose(self) -> AnyView {
        let replies =
            move || numbered(self.context().replies.iter().map(|reply| sentence(&reply.plain())));
        (self.choose_context(), self.reply.select("Gold reply", Signal::derive(replies))).into_any()
    }
}
