//! The address that holds an experiment and a view of it: `#/compare?data=booking&steps=200`.
//!
//! It is all in the fragment, which a browser sends to no server.

mod plan;
mod setup;
mod version_1;

use adapbridge_lab::experiment::ExperimentError;

pub use plan::{Plan, PlanError, memory_needed};
pub use setup::{DEVICES, OWN, Setup};

/// The latest version of the keys, written as `v`. A link without one has today's defaults.
pub const FORMAT: u32 = 2;
/// The most bytes of a pasted corpus that a link holds. Escaping may triple them.
pub const LONGEST_CORPUS: usize = 8000;
/// A view's other keys carry its name, as in `learn.alpha`, since bare ones are settings.
const BARE_KEYS: [&str; 5] = ["step", "context", "reply", "run", "model"];

pub type Pairs = Vec<(String, String)>;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum View {
    #[default]
    Learn,
    Inspect,
    Compare,
    Rate,
}

impl View {
    pub const ALL: [Self; 4] = [Self::Learn, Self::Inspect, Self::Compare, Self::Rate];

    pub fn name(self) -> &'static str {
        ["learn", "inspect", "compare", "rate"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["Learn", "Inspect", "Compare", "Rate"][self as usize]
    }

    /// In Compare, `step` is a mistyped `steps`, which must not pass in silence.
    fn writes_bare(self, key: &str) -> bool {
        self != Self::Compare && BARE_KEYS.contains(&key)
    }

    fn own_key(self, key: &str) -> Option<&str> {
        let named = key.strip_prefix(self.name()).and_then(|rest| rest.strip_prefix('.'));
        named.or(self.writes_bare(key).then_some(key))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("this link is of version {0}, and this release reads versions up to {FORMAT}")]
pub struct LaterLink(pub String);

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Link {
    pub view: View,
    /// The view's own keys, without its name.
    pub keys: Pairs,
    /// What [`Setup::from_pairs`] reads.
    pub experiment: Pairs,
    /// An exercise, shown above the view.
    pub question: Option<String>,
    /// The names of controls and parts of the page to leave out.
    pub hide: Vec<String>,
    /// Pasted text to train on.
    pub corpus: Option<String>,
}

impl Link {
    pub fn parse(hash: &str) -> Result<Self, LaterLink> {
        let (path, query) = hash.split_once('?').unwrap_or((hash, ""));
        let path = path.trim_matches(['#', '/']);
        let known = View::ALL.into_iter().find(|view| view.name().eq_ignore_ascii_case(path));
        let mut link = Self { view: known.unwrap_or_default(), ..Self::default() };
        link.extend(query)?;
        // An experiment without a view is for Compare.
        if known.is_none() && !link.experiment.is_empty() {
            link.view = View::Compare;
        }
        Ok(link)
    }

    /// Adds the keys of a query.
    pub fn extend(&mut self, query: &str) -> Result<(), LaterLink> {
        let mut is_version_1 = false;
        for (key, value) in decode(query) {
            let given = |text: String| Some(text).filter(|text| !text.trim().is_empty());
            match &*key {
                "v" if matches!(value.parse(), Ok(1..=FORMAT)) => {
                    is_version_1 = value.parse() == Ok(1)
                }
                "v" => return Err(LaterLink(value)),
                "question" => self.question = given(value),
                "corpus" => self.corpus = given(value),
                "hide" => self.hide.extend(list(&value)),
                _ => match self.view.own_key(&key) {
                    Some(own) => self.set_key(own, Some(&value)),
                    None => self.experiment.push((key, value)),
                },
            }
        }
        if is_version_1 {
            self.experiment = self.under_version_1();
        }
        Ok(())
    }

    pub fn has_experiment(&self) -> bool {
        !self.experiment.is_empty() || self.corpus.is_some()
    }

    /// The link's setup, and the first value that it could not take. A link with a corpus reads
    /// that corpus, unless it names another.
    pub fn setup(&self) -> (Setup, Option<ExperimentError>) {
        let mut pairs = self.experiment.clone();
        if self.corpus.is_some() && !pairs.iter().any(|(key, _)| key == "data") {
            pairs.push(("data".into(), OWN.into()));
        }
        Setup::from_pairs(&pairs)
    }

    /// The link's experiment, corpus and question as one text, which is the same in every view.
    pub fn assignment(&self) -> String {
        Self { view: View::Compare, keys: Pairs::new(), hide: Vec::new(), ..self.clone() }.to_hash()
    }

    pub fn key(&self, key: &str) -> Option<&str> {
        self.keys.iter().find(|(other, _)| other == key).map(|(_, value)| &**value)
    }

    pub fn set_key(&mut self, key: &str, value: Option<&str>) {
        self.keys.retain(|(other, _)| other != key);
        self.keys.extend(value.map(|value| (key.into(), value.into())));
    }

    pub fn to_hash(&self) -> String {
        let view = self.view.name();
        let own = self.keys.iter().map(|(key, value)| match self.view.writes_bare(key) {
            true => (key.clone(), value.clone()),
            false => (format!("{view}.{key}"), value.clone()),
        });
        let mut pairs: Pairs = own.chain(self.experiment.iter().cloned()).collect();
        let hide = (!self.hide.is_empty()).then(|| self.hide.join(","));
        let texts = [("hide", &hide), ("question", &self.question), ("corpus", &self.corpus)];
        pairs.extend(texts.into_iter().filter_map(|(key, text)| Some((key.into(), text.clone()?))));
        // A link that means the same in version 1 says so, and then also opens in release 0.2.0.
        let version = if self.under_version_1() == self.experiment { 1 } else { FORMAT };
        match pairs.is_empty() {
            true => format!("#/{view}"),
            // The version comes last, so that a mail program cuts no closing full stop off the link.
            false => format!("#/{view}?{}&v={version}", encode(&pairs)),
        }
    }
}

fn decode(query: &str) -> Pairs {
    form_urlencoded::parse(query.as_bytes()).into_owned().collect()
}

/// Commas, and equals signs in a value, need no escape and read better without.
fn encode(pairs: &Pairs) -> String {
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
    query.replace("%2C", ",").replace("%3D", "=")
}

fn list(text: &str) -> impl Iterator<Item = String> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(String::from)
}
