//! How a trained model's replies are chosen, and how they are split for scoring.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Decoding {
    pub beam: usize,
    pub length_penalty: f64,
    pub temperature: f64,
    pub top_k: usize,
    pub top_p: f64,
    pub no_repeat: usize,
    pub one_line: bool,
    pub mbr: usize,
    pub tokenize: Tokenize,
}

impl Default for Decoding {
    /// Greedy decoding.
    fn default() -> Self {
        Self {
            beam: 1,
            length_penalty: 1.0,
            temperature: 0.0,
            top_k: 0,
            top_p: 1.0,
            no_repeat: 0,
            one_line: false,
            mbr: 0,
            tokenize: Tokenize::Mteval13a,
        }
    }
}

impl Decoding {
    /// The temperature at which replies are sampled, or `None` if they are searched for. The
    /// settings that only sampling has imply a temperature of 1.
    pub fn sampling_temperature(&self) -> Option<f64> {
        let is_implied = self.top_k > 0 || self.top_p < 1.0 || self.mbr > 0;
        if self.temperature > 0.0 { Some(self.temperature) } else { is_implied.then_some(1.0) }
    }

    /// A phrase such as `a beam of 5 and a length penalty of 1`.
    pub fn describe(&self) -> String {
        let Self { beam, length_penalty, top_k, top_p, no_repeat, mbr, .. } = *self;
        let mut parts = vec![match self.sampling_temperature() {
            Some(it) if mbr > 0 => format!("MBR over {mbr} samples at temperature {it}"),
            Some(it) => format!("sampling at temperature {it}"),
            None if beam == 1 => "greedy decoding".into(),
            None => format!("a beam of {beam} and a length penalty of {length_penalty}"),
        }];
        parts.extend((top_k > 0).then(|| format!("top-k {top_k}")));
        parts.extend((top_p < 1.0).then(|| format!("top-p {top_p}")));
        parts.extend((no_repeat > 0).then(|| format!("no repeated {no_repeat}-gram")));
        parts.extend(self.one_line.then(|| "no line break".into()));
        parts.join(", ")
    }
}

/// How text is split for scoring.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tokenize {
    /// [`Self::Char`] or [`Self::Mteval13a`], whichever suits the references' script.
    Auto,
    /// mteval-v13a, with each CJK character a token.
    #[serde(rename = "13a")]
    Mteval13a,
    /// Each character but white space is a token.
    Char,
    /// Splits at white space alone, for text that is already segmented.
    Space,
}

impl Tokenize {
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Mteval13a => "13a",
            Self::Char => "char",
            Self::Space => "space",
        }
    }
}
