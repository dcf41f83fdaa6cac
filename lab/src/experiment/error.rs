//! What can be wrong with an experiment, and the name that was probably meant.

use super::{FORMAT, schema::short_name};

/// `known` is a list with commas.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ExperimentError {
    #[error("unknown setting `{key}`; {}", advise_on_setting(.key, .known))]
    UnknownSetting { key: String, known: String },
    #[error("bad setting `{key}`: {reason}")]
    BadSetting { key: String, reason: String },
    #[error("unknown {kind} `{name}`; {}", advise_on_name(.name, .known))]
    UnknownName { kind: &'static str, name: String, known: String },
    #[error("bad variant `{variant}`: {reason}")]
    BadVariant { variant: String, reason: String },
    #[error("format {0} is not one that this release reads (it reads formats up to {FORMAT})")]
    Format(i64),
    #[error("{0}")]
    Syntax(String),
}

/// Other toolkits' words for our settings, which no spelling distance would find.
const ELSEWHERE: [(&str, &str); 9] = [
    ("lr", "learning_rate"),
    ("batch_size", "batch_tokens"),
    ("max_tokens", "batch_tokens"),
    ("update_freq", "accumulation"),
    ("max_update", "steps"),
    ("max_epoch", "epochs"),
    ("vocab_size", "vocabulary"),
    ("d_model", "width"),
    ("hidden_size", "width"),
];

/// The entry of `known` that `typed` is a slip for, or a part or an extension of. Sections are
/// left out of the comparison, so a key in the wrong one finds its own.
fn nearest<'a>(typed: &str, known: &'a str) -> Option<&'a str> {
    let plain = |name: &str| short_name(name).to_lowercase().replace('-', "_");
    let typed = plain(typed);
    let typed = ELSEWHERE.iter().find(|(theirs, _)| *theirs == typed).map_or(&*typed, |it| it.1);
    let near = |candidate: &'a str| {
        let name = plain(candidate);
        let distance = strsim::osa_distance(typed, &name);
        let slip = 3 * distance <= typed.len().max(name.len());
        let overlap =
            typed.len().min(name.len()) >= 3 && (name.contains(typed) || typed.contains(&name));
        (slip || overlap).then_some((distance, candidate))
    };
    known.split(", ").filter_map(near).min_by_key(|&(distance, _)| distance).map(|it| it.1)
}

fn advise_on_setting(key: &str, known: &str) -> String {
    match nearest(key, known) {
        Some(path) if key.contains('.') => format!("did you mean `{path}`?"),
        Some(path) => format!("did you mean `{}`?", short_name(path)),
        None => {
            let names: Vec<&str> = known.split(", ").map(short_name).collect();
            format!("the settings are: {}", names.join(", "))
        }
    }
}

fn advise_on_name(name: &str, known: &str) -> String {
    match nearest(name, known) {
        Some(near) => format!("did you mean `{near}`? The choices are: {known}"),
        None => format!("choose from: {known}"),
    }
}
