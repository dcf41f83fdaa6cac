//! The grammar's context and reply that the lesson follows from step to step.

use adapbridge_lab::{
    grammar::{Context, Grammar, sentence},
    question::{PairChoice, Question, Trial},
};
use leptos::prelude::*;

use crate::view::figure::fields::{Setting, numbered};

#[derive(Clone, Copy)]
pub struct Pair {
    context: Setting,
    reply: Setting,
}

impl Pair {
    pub fn new() -> Self {
        Self { context: Setting::new("context"), reply: Setting::new("reply") }
    }

    /// The places of the context and of the reply.
    pub fn places(self) -> (usize, usize) {
        let within = |setting: Setting, count| setting.get().filter(|&at| at < count).unwrap_or(0);
        let grammar = Grammar::DIALOGUE;
        (within(self.context, grammar.contexts().len()), within(self.reply, grammar.replies))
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
        self.context.select("Context", numbered(contexts).into())
    }

    pub fn choose(self) -> AnyView {
        let replies =
            move || numbered(self.context().replies.iter().map(|reply| sentence(&reply.plain())));
        (self.choose_context(), self.reply.select("Gold reply", Signal::derive(replies))).into_any()
    }
}
