//! The address bar, which holds the view and the experiment.

use adapbridge_app_shared::link::{Link, Pairs, View};
use leptos::prelude::*;
use wasm_bindgen::JsValue;

use crate::{draft::Inputs, error::PageError, js};

#[derive(Clone, Copy)]
pub struct Address {
    pub link: RwSignal<Link>,
    /// Why the link could not be read.
    pub error: RwSignal<Option<PageError>>,
    /// The keys that each view had when the visitor left it.
    view_keys: StoredValue<[Pairs; 4]>,
    /// What the view on screen has asked [`Self::hidden`] about, and so can hide.
    pub parts: StoredValue<Vec<String>>,
    /// The id of the comparison on screen, or "" after a reset. It is kept in the history entry,
    /// which outlasts a reload and a discarded tab, and which no other tab shares.
    comparison_id: StoredValue<Option<String>>,
}

impl Address {
    pub fn new() -> Self {
        let comparison_id = StoredValue::new(js::global("history.state").as_string());
        Self {
            link: RwSignal::default(),
            error: RwSignal::default(),
            view_keys: StoredValue::default(),
            parts: StoredValue::default(),
            comparison_id,
        }
    }

    pub fn get() -> Self {
        expect_context()
    }

    /// Takes the link from the address bar. Returns it if its experiment or exercise is new.
    pub fn follow(self) -> Option<Link> {
        let parsed = Link::parse(&location().hash().unwrap_or_default());
        self.error.set(parsed.clone().err().map(Into::into));
        // A later release's link stays in the bar, for a reload to try again.
        let (before, link) = (self.link.get_untracked(), parsed.ok()?);
        let is_new = link.assignment() != before.assignment();
        self.view_keys.write_value()[before.view as usize] = before.keys;
        self.link.set(link.clone());
        self.write();
        is_new.then_some(link)
    }

    /// Changes the link without a history entry.
    pub fn edit(self, change: impl FnOnce(&mut Link)) {
        let mut link = self.link.get_untracked();
        change(&mut link);
        if link != *self.link.read_untracked() {
            self.link.set(link);
            self.write();
        }
    }

    /// Makes the link describe these inputs. A corpus stays in it only if it is theirs.
    pub fn set_experiment(self, inputs: Option<&Inputs>) {
        self.edit(|link| {
            link.experiment = inputs.map(|inputs| inputs.setup.to_pairs()).unwrap_or_default();
            link.corpus
                .take_if(|text| inputs.and_then(|it| it.corpus.text.as_ref()) != Some(&*text));
        });
    }

    /// Writes the link to the address bar. A sandboxed frame refuses, and works all the same.
    fn write(self) {
        let state = self.comparison_id.get_value().map_or(JsValue::NULL, Into::into);
        let hash =
            self.error.read_untracked().is_none().then(|| self.link.read_untracked().to_hash());
        _ = window()
            .history()
            .and_then(|all| all.replace_state_with_url(&state, "", hash.as_deref()));
    }

    pub fn comparison_id(self) -> Option<String> {
        self.comparison_id.get_value()
    }

    pub fn set_comparison_id(self, id: &str) {
        self.comparison_id.set_value(Some(id.into()));
        self.write();
    }

    pub fn key(self, key: &str) -> Option<String> {
        self.link.read().key(key).map(String::from)
    }

    pub fn set_key(self, key: &str, value: Option<&str>) {
        self.edit(|link| link.set_key(key, value));
    }

    pub fn hidden(self, name: &str) -> bool {
        self.parts.update_value(|parts| {
            parts.extend((!parts.iter().any(|part| part == name)).then(|| name.into()));
        });
        self.link.read().hide.iter().any(|hidden| hidden == name)
    }

    /// The address of a view. An experiment in `query` replaces the link's.
    pub fn href(self, view: View, query: &str) -> String {
        let mut link = self.link.get();
        if view != link.view {
            (link.view, link.keys) = (view, self.view_keys.read_value()[view as usize].clone());
        }
        let experiment = std::mem::take(&mut link.experiment);
        _ = link.extend(query);
        if link.experiment.is_empty() {
            link.experiment = experiment;
        } else {
            link.corpus = None;
        }
        link.to_hash()
    }

    pub fn go(self, view: View, query: &str) {
        _ = location().set_hash(&untrack(|| self.href(view, query)));
    }
}
