//! What the form holds: the next comparison to train. The tab remembers it through a reload.

use adapbridge_app_shared::link::{Link, OWN, Setup};
use adapbridge_lab::experiment::ExperimentError;
use leptos::prelude::*;

use crate::{
    browser::{Picked, SESSION_STORAGE},
    corpus::OwnCorpus,
    error::PageError,
};

const FORM_KEY: &str = "adapbridge/form/1";
const TEXT_KEY: &str = "adapbridge/pasted/1";

/// Everything that decides a comparison's results.
#[derive(Clone, Default)]
pub struct Inputs {
    pub setup: Setup,
    /// It is empty unless the setup reads a corpus of the visitor's own.
    pub corpus: OwnCorpus,
}

impl Inputs {
    /// What a link describes, and the first of its values that could not be taken.
    pub fn of_link(link: &Link) -> (Self, Option<ExperimentError>) {
        let (setup, error) = link.setup();
        let text = link.corpus.clone().filter(|_| setup.data == OWN);
        (Self::new(setup, OwnCorpus::from_text(text.unwrap_or_default())), error)
    }

    /// Pasted text and the shipped corpora are always UTF-8, so only files have an encoding.
    fn new(mut setup: Setup, corpus: OwnCorpus) -> Self {
        if setup.data != OWN || corpus.text.is_some() {
            setup.take_settings(&["encoding"]);
        }
        Self { setup, corpus }
    }

    /// What these inputs have where `other` has something else, in words.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let mut differences = self.setup.differences(&other.setup);
        if self.setup.data == OWN && self.corpus.fingerprint != other.corpus.fingerprint {
            differences.push(format!("the corpus {}", self.corpus.label()));
        }
        differences
    }

    /// Whether a link describes these inputs. One that holds no corpus fits any of the visitor's.
    pub fn fits(&self, link: &Link) -> bool {
        let (Self { setup, corpus }, error) = Self::of_link(link);
        let same_corpus = corpus.files.is_empty() || corpus.fingerprint == self.corpus.fingerprint;
        // Release 0.2.0 kept runs that read pasted or shipped text in an encoding.
        let same_setup = self.setup.same_runs(&setup) || self.setup.same_runs(&link.setup().0);
        error.is_none() && same_corpus && same_setup
    }
}

#[derive(Clone, Copy)]
pub struct Draft {
    pub setup: RwSignal<Setup>,
    /// The corpus that the setup reads when it names the visitor's own.
    pub corpus: RwSignal<OwnCorpus, LocalStorage>,
    /// What the visitor typed or pasted. Only they change it: a file, a link or a kept run brings
    /// its corpus beside this text.
    pub typed: RwSignal<String>,
    /// Why the typed text would not outlast a reload.
    pub unsaved: RwSignal<Option<PageError>>,
    /// The encoding and columns of the visitor's corpus, while a shipped one is chosen.
    own_format: StoredValue<String>,
}

impl Draft {
    pub fn new() -> Self {
        let typed = SESSION_STORAGE.get(TEXT_KEY).unwrap_or_default();
        Self {
            setup: RwSignal::default(),
            corpus: RwSignal::new_local(OwnCorpus::from_text(typed.clone())),
            typed: RwSignal::new(typed),
            unsaved: RwSignal::default(),
            own_format: StoredValue::default(),
        }
    }

    /// What Train would start.
    pub fn inputs(self) -> Inputs {
        let setup = self.setup.get();
        let corpus = if setup.data == OWN { self.corpus.get() } else { OwnCorpus::default() };
        Inputs::new(setup, corpus)
    }

    /// Inputs without a corpus leave the visitor's in place.
    pub fn fill(self, Inputs { setup, corpus }: Inputs) {
        if setup.data != OWN {
            self.set_own_format_aside();
        } else if !corpus.files.is_empty() {
            self.corpus.set(corpus);
        }
        self.setup.set(setup);
    }

    fn set_own_format_aside(self) {
        if self.setup.read_untracked().data == OWN {
            self.own_format.set_value(self.setup.write().take_settings(&Setup::FILE_FORMAT));
        }
    }

    /// Changes one of the form's fields.
    pub fn set(self, field: &str, value: &str) -> Result<(), ExperimentError> {
        if field == "data" {
            self.set_own_format_aside();
            let mut setup = self.setup.write();
            setup.take_settings(&Setup::FILE_FORMAT);
            if value == OWN {
                setup.more.push_str(&self.own_format.read_value());
            }
        }
        self.setup.write().set(field, value)
    }

    /// Reads `files` as the visitor's corpus.
    pub async fn use_files(self, files: Vec<Picked>) -> Result<(), PageError> {
        let when_chosen = self.setup.get_untracked();
        self.use_corpus(OwnCorpus::from_files(files).await?, &when_chosen);
        Ok(())
    }

    /// Replaces the visitor's corpus. The encoding and columns of the last one do not carry over, but
    /// those that were typed since the new one was chosen are its own.
    fn use_corpus(self, corpus: OwnCorpus, when_chosen: &Setup) {
        let before = self.corpus.get_untracked();
        let stale: &[&str] = match (before.is_from_files(), before.text.is_some()) {
            _ if before.fingerprint == corpus.fingerprint => &[],
            (true, _) => &Setup::FILE_FORMAT,
            (_, true) if corpus.is_from_files() => &Setup::FILE_FORMAT[1..],
            _ => &[],
        };
        self.setup.update(|setup| {
            let mut stale = stale.to_vec();
            stale.retain(|key| setup.get(key) == when_chosen.get(key));
            setup.take_settings(&stale);
        });
        self.corpus.set(corpus);
    }

    pub fn type_text(self, text: String) {
        let unsaved = SESSION_STORAGE.set(TEXT_KEY, &text).err().map(|_| {
            SESSION_STORAGE.remove(TEXT_KEY);
            let advice = "the browser cannot keep this text through a reload; keep a copy of it";
            PageError::Other(advice.into())
        });
        self.unsaved.set(unsaved);
        self.typed.set(text.clone());
        self.use_corpus(OwnCorpus::from_text(text), &self.setup.get_untracked());
    }

    /// Notes the form for [`Self::recall`], with the link under which it was filled in.
    pub fn remember(self, link: &Link) {
        let form = (link.assignment(), self.setup.get(), self.corpus.read().fingerprint);
        // A browser that refuses still has the link's own setup after a reload.
        _ = SESSION_STORAGE.set(FORM_KEY, &serde_json::to_string(&form).unwrap_or_default());
    }

    /// Brings back the form as this tab last had it under this link, and gives the fingerprint of
    /// the corpus that it had. Files do not outlast a reload, but a kept comparison may hold them.
    pub fn recall(self, link: &Link) -> Option<u64> {
        let (assignment, setup, fingerprint): (String, Setup, u64) =
            serde_json::from_slice(SESSION_STORAGE.get(FORM_KEY)?.as_bytes()).ok()?;
        if assignment != link.assignment() {
            return None;
        }
        self.setup.set(setup);
        let typed = OwnCorpus::from_text(self.typed.get_untracked());
        if typed.fingerprint == fingerprint {
            self.corpus.set(typed);
        } else if self.corpus.read_untracked().fingerprint != fingerprint {
            self.corpus.set(OwnCorpus::default());
        }
        Some(fingerprint)
    }
}
