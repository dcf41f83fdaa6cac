//! Named variants of one experiment, to be compared.

use std::{fmt, str::FromStr};

use super::*;

const LONGEST_NAME: usize = 64;

/// A sampler with settings of its own, under a name: `strict=adapbridge gamma=0.95 w=20`. Without
/// `NAME=` it is named after its sampler.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Variant {
    pub name: String,
    pub sampler: String,
    /// Any of the experiment's settings, not only the sampler's.
    pub settings: Vec<(String, Value)>,
}

/// An experiment under the name of its variant.
#[derive(Debug, Clone, PartialEq)]
pub struct Named {
    pub name: String,
    pub experiment: Experiment,
}

impl Variant {
    pub fn of(sampler: &str) -> Self {
        Self { name: sampler.into(), sampler: sampler.into(), settings: Vec::new() }
    }

    /// Reads variants that commas or line ends set apart.
    pub fn list(text: &str) -> Result<Vec<Self>, ExperimentError> {
        pieces(text, |character| matches!(character, ',' | '\n')).map(str::parse).collect()
    }

    fn error(&self, reason: &str) -> ExperimentError {
        ExperimentError::BadVariant { variant: self.name.clone(), reason: reason.into() }
    }
}

/// Cuts at each separator that is outside brackets and quotes.
pub(super) fn pieces(text: &str, separates: fn(char) -> bool) -> impl Iterator<Item = &str> {
    let (mut depth, mut quote) = (0, None);
    let cut = move |character: char| {
        match (quote, character) {
            (Some(open), _) => quote = (open != character).then_some(open),
            (None, '"' | '\'') => quote = Some(character),
            (None, '[') => depth += 1,
            (None, ']') => depth -= 1,
            (None, _) => return depth == 0 && separates(character),
        }
        false
    };
    text.split(cut).map(str::trim).filter(|piece| !piece.is_empty())
}

impl FromStr for Variant {
    type Err = ExperimentError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let closed_up = pieces(text, |character| character == '=').collect::<Vec<_>>().join("=");
        let mut words = pieces(&closed_up, char::is_whitespace);
        let head = words.next().unwrap_or_default();
        let (name, sampler) = head.split_once('=').unwrap_or((head, head));
        // The name becomes a folder's.
        let fits = |character: char| character.is_alphanumeric() || "-_+".contains(character);
        if !(1..=LONGEST_NAME).contains(&name.len()) || !name.chars().all(fits) {
            return Err(ExperimentError::BadVariant {
                variant: text.into(),
                reason: format!(
                    "write it as NAME=SAMPLER key=value .., with a name of up to {LONGEST_NAME} \
                     letters, digits, -, _ and +"
                ),
            });
        }
        let settings = words.map(parse_assignment).collect::<Result<_, _>>()?;
        Ok(Self { name: name.into(), sampler: sampler.into(), settings })
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.name != self.sampler {
            write!(out, "{}=", self.name)?;
        }
        out.write_str(&self.sampler)?;
        let bare = |text: &str| {
            !text.is_empty()
                && text.chars().all(|character| character.is_alphanumeric() || character == '-')
                && parse_value(text).is_str()
        };
        self.settings.iter().try_for_each(|(key, value)| match value {
            Value::String(text) if bare(text) => write!(out, " {key}={text}"),
            value => write!(out, " {key}={value}"),
        })
    }
}

impl TryFrom<String> for Variant {
    type Error = ExperimentError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Variant> for String {
    fn from(variant: Variant) -> Self {
        variant.to_string()
    }
}

impl Experiment {
    /// This experiment under each variant, validated. `registered` holds every sampler's defaults.
    ///
    /// `assignments` apply in order, and then a variant's own settings. A sampler's setting goes to
    /// each variant that has it. `NAME.key` gives any setting to the variant of that name, or to
    /// those of that sampler. A setting that nobody has is an error, and so is a bare key that
    /// both a sampler and another section have. After a variant's name, that key is its sampler's.
    pub fn compared(
        &self,
        registered: &[SamplerChoice],
        variants: &[Variant],
        assignments: &[(String, Value)],
    ) -> Result<Vec<Named>, ExperimentError> {
        let mut runs: Vec<Named> = Vec::new();
        for variant in variants {
            // Some file systems ignore case.
            if runs.iter().any(|run| run.name.to_lowercase() == variant.name.to_lowercase()) {
                return Err(variant.error("that name is given twice; write one as NAME=SAMPLER"));
            }
            let sampler = SamplerChoice::find(registered, &variant.sampler)?;
            let experiment = Self { sampler, ..self.clone() };
            runs.push(Named { name: variant.name.clone(), experiment });
        }
        for (key, value) in assignments {
            let owner = runs.iter().find(|run| run.experiment.sampler.settings.contains_key(key));
            if let Some((run, other)) = owner.zip(Setting::find(key)) {
                let (sampler, other) = (&run.experiment.sampler.name, other.path);
                let reason = format!("it names two settings; write `{other}` or `{sampler}.{key}`");
                return Err(ExperimentError::BadSetting { key: key.clone(), reason });
            }
            assign(&mut runs, registered, key, value)?;
        }
        let seed = runs.first().map(|run| run.experiment.seed);
        for (run, variant) in runs.iter_mut().zip(variants) {
            for (key, value) in &variant.settings {
                assign(std::slice::from_mut(run), registered, key, value)?;
            }
            if Some(run.experiment.seed) != seed {
                return Err(variant.error("seeds are chosen for the whole comparison"));
            }
            run.experiment.validate()?;
        }
        Ok(runs)
    }

    /// [`Self::compared`] for samplers under their own names.
    pub fn for_samplers(
        &self,
        samplers: &[SamplerChoice],
        assignments: &[(String, Value)],
    ) -> Result<Vec<Self>, ExperimentError> {
        let variants: Vec<_> = samplers.iter().map(|sampler| Variant::of(&sampler.name)).collect();
        let runs = self.compared(samplers, &variants, assignments)?;
        Ok(runs.into_iter().map(|run| run.experiment).collect())
    }
}

/// Gives one setting to each run that it is meant for.
fn assign(
    runs: &mut [Named],
    registered: &[SamplerChoice],
    key: &str,
    value: &Value,
) -> Result<(), ExperimentError> {
    let bad = |reason| Err(ExperimentError::BadSetting { key: key.into(), reason });
    if key.rsplit('.').next() == Some("name") {
        return bad("a sampler is chosen by its own option, not by a setting".into());
    }
    let (mut known, mut taken) = (Vec::new(), false);
    for Named { name, experiment } in runs {
        let own = key.split_once('.').filter(|(owner, _)| {
            owner == name || SamplerChoice::is_named(&experiment.sampler.name, owner)
        });
        match experiment.set(own.map_or(key, |(_, key)| key), value.clone()) {
            Ok(()) => taken = true,
            Err(ExperimentError::UnknownSetting { .. }) => {
                known.extend(experiment.settings().into_iter().map(|(path, _)| path));
            }
            Err(error) => return Err(error),
        }
    }
    if taken {
        return Ok(());
    }
    let meant = |sampler: &&SamplerChoice| {
        let owner = key.split_once('.').map_or("sampler", |(owner, _)| owner);
        sampler.settings.contains_key(short_name(key))
            && ["sampler", &sampler.name].contains(&owner)
    };
    let owners = join(registered.iter().filter(meant).map(|sampler| sampler.name.clone()));
    if !owners.is_empty() {
        return bad(format!("no sampler of this run has it; it belongs to {owners}"));
    }
    known.sort_unstable();
    known.dedup();
    Err(ExperimentError::UnknownSetting { key: key.into(), known: join(known) })
}

fn join(names: impl IntoIterator<Item = String>) -> String {
    names.into_iter().collect::<Vec<_>>().join(", ")
}
