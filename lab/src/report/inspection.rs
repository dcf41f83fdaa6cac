//! An [`Inspection`] in words and as a table. The page and `adapbridge inspect` both show these.

use crate::{
    metrics::question::{Coin, END, Feeds, Inspection, LearnedReply, Origin, SimilarityTest, Word},
    report::table::{Cell, Table},
};

/// A row for each position of the reply. A column that the sampler has no use for is left out.
pub fn table(inspection: &Inspection) -> Table {
    let Inspection { step, context, words, on_gold, on_fed, .. } = inspection;
    let digits = cosine_digits(inspection);
    let of_words = |cell: &dyn Fn(&Word) -> Cell| words.iter().map(cell).collect();
    let of_positions = |cell: &dyn Fn(usize) -> Cell| (0..on_gold.len()).map(cell).collect();
    let text = |text: Option<&str>| text.map_or(Cell::Missing, Cell::from);
    let best = |word: &Word| word.compared.as_ref().and(word.best).map(f64::from);
    let columns: [(&str, Vec<Cell>); 9] = [
        ("gold", of_positions(&|at| inspection.label(at).into())),
        ("candidate", of_words(&|word| text(word.origin.map(|_| word.predicted.as_str())))),
        ("best cosine", of_words(&|word| Cell::number(best(word), digits))),
        ("fed", of_words(&|word| word.fed().into())),
        ("origin", of_words(&|word| text(word.origin.map(origin_name)))),
        ("close?", of_words(&|word| text(closeness(word)))),
        ("likeliest", of_positions(&|at| on_gold[at].argmax().into())),
        ("P(gold), pass 1", of_positions(&|at| Cell::number(f64::from(on_gold[at].label), 3))),
        ("P(gold), pass 2", of_positions(&|at| Cell::number(f64::from(on_fed[at].label), 3))),
    ];
    let columns =
        || columns.iter().filter(|(_, cells)| cells.iter().any(|it| *it != Cell::Missing));
    let row = |at: usize| -> Vec<Cell> {
        columns().map(|(_, cells)| cells.get(at).cloned().unwrap_or(Cell::Missing)).collect()
    };

    let mut notes = vec![format!("After {step} steps, in reply to: {context}")];
    notes.push(summary(inspection));
    for origin in origins(words.iter()) {
        notes.push(format!("A candidate marked “{}” {}.", origin_name(origin), source(origin)));
    }
    notes.extend(rule(inspection));
    notes.extend(inspection.notes.iter().cloned());
    Table::new(columns().map(|(name, _)| *name), (0..on_gold.len()).map(row)).with_notes(notes)
}

/// The heading of [`learned_from`].
pub const LEARNED_FROM: &str = "The replies that the model learns from";

/// A row for each reply in an objective's loss, if the step has an objective.
pub fn learned_from(inspection: &Inspection) -> Option<Table> {
    let replies = &inspection.learned_from;
    let is_rewarded = replies.iter().any(|reply| reply.reward.is_some());
    let row = |reply: &LearnedReply| -> Vec<Cell> {
        let reward = is_rewarded.then(|| Cell::number(reply.reward, 3));
        let figures = [reply.weight, reply.loss].map(|it| Cell::number(f64::from(it), 3));
        [reply.source.as_str().into(), reply.text.as_str().into()]
            .into_iter()
            .chain(reward)
            .chain(figures)
            .collect()
    };
    let headings = ["written by", "reply", "reward", "weight", "loss"];
    let headings = headings.into_iter().filter(|&it| it != "reward" || is_rewarded);
    (!replies.is_empty()).then(|| Table::new(headings, replies.iter().map(row)))
}

/// Says what the sampler's coin decided, and how many inputs were replaced by what.
pub fn summary(inspection: &Inspection) -> String {
    let Inspection { coin, levels, words, .. } = inspection;
    let alpha = levels.alpha;
    let coin = match *coin {
        Coin::None if !inspection.learned_from.is_empty() => {
            return "No sampler changes the gold reply.".into();
        }
        Coin::None => return "No coin is flipped: this step is teacher forcing.".into(),
        Coin::Unstated => String::new(),
        Coin::EachWord => {
            format!("Each word has its own coin, which comes up with probability {alpha:.3}. ")
        }
        Coin::Sentence(draw) => {
            let digits = digits_to_tell_apart(draw.into(), alpha);
            let (drew, limit) =
                (format!("The coin drew {draw:.digits$}"), format!("{alpha:.digits$}"));
            if f64::from(draw) >= alpha {
                return format!("{drew}, not under α = {limit}, so this reply stays gold.");
            }
            format!("{drew}, under α = {limit}, so this reply is mixed. ")
        }
    };
    let fed = || words.iter().filter(|word| word.accepted);
    let kind = |origin| {
        let count = fed().filter(|word| word.origin == Some(origin)).count();
        match origin {
            Origin::Argmax => format!("{count} the model's likeliest"),
            Origin::Sample { .. } => format!("{count} sampled from the model"),
            Origin::AfterMixed => format!("{count} the model's, after mixed words"),
            Origin::SameReply => format!("{count} from elsewhere in the reply"),
            Origin::Beam => format!("{count} from beam search"),
            Origin::Random => format!("{count} random"),
            Origin::Unstated => format!("{count} of the sampler's own choice"),
        }
    };
    let kinds: Vec<String> = origins(fed()).into_iter().map(kind).collect();
    if kinds.is_empty() {
        return format!("{coin}No input is replaced.");
    }
    let changed = words.iter().filter(|word| word.changed()).count();
    format!(
        "{coin}Candidates replace {} of {} inputs ({}), and {changed} {} from gold.",
        fed().count(),
        words.len(),
        kinds.join(", "),
        if changed == 1 { "differs" } else { "differ" }
    )
}

/// States the sampler's similarity test, if it has one.
pub fn rule(inspection: &Inspection) -> Option<String> {
    let SimilarityTest { compared_with, threshold, feeds } = inspection.similarity_test.as_ref()?;
    let digits = cosine_digits(inspection);
    let feeds = match feeds {
        Some(Feeds::Close) => " Only close candidates are fed.",
        Some(Feeds::Far) => " Only candidates that are not close are fed.",
        None => "",
    };
    Some(format!(
        "A candidate is compared with {compared_with}. It is close if it is the same word, or if \
         its best cosine is over β = {threshold:.digits$}.{feeds}"
    ))
}

/// Says where the candidate at `position` came from, and why it was or was not fed.
pub fn decision(inspection: &Inspection, position: usize) -> Option<String> {
    let word = inspection.words.get(position)?;
    let Word { gold, predicted, .. } = word;
    let lost_coin = match inspection.coin {
        Coin::EachWord => "Its coin did not come up. ",
        _ => "",
    };
    let Some(origin) = word.origin else {
        return Some(format!(
            "Word {} has no candidate. {lost_coin}The decoder reads the gold word “{gold}”.",
            position + 1
        ));
    };

    let mut text = format!("The candidate “{predicted}” {}. ", source(origin));
    if origin == Origin::Argmax && inspection.on_gold[position].argmax() == END {
        text += "The end token is likelier still, but it is never a candidate. ";
    }
    let digits = cosine_digits(inspection);
    text += &match (&word.compared, word.best) {
        (None, _) if word.accepted => String::new(),
        (None, _) => lost_coin.into(),
        _ if word.identical => {
            "It is the same as a gold word that it is compared with, so it is close at any β. "
                .into()
        }
        (_, None) => "It has no known word to be compared with, so it is not close. ".into(),
        (_, Some(best)) if word.passes => {
            format!("Its best cosine, {best:.digits$}, is over β, so it is close. ")
        }
        (_, Some(best)) => {
            format!("Its best cosine, {best:.digits$}, is not over β, so it is not close. ")
        }
    };
    Some(match word.accepted {
        true => format!("{text}The decoder reads it."),
        false => format!("{text}The decoder reads the gold word “{gold}”."),
    })
}

/// The similarity test's verdict on a word, if the sampler tested it.
pub fn closeness(word: &Word) -> Option<&'static str> {
    word.compared.as_ref().map(|_| match (word.identical, word.passes) {
        (true, _) => "same word",
        (_, true) => "yes",
        _ => "no",
    })
}

/// The decimals to show β and the best cosines with, so that no rounding contradicts a verdict.
pub fn cosine_digits(inspection: &Inspection) -> usize {
    let tested = inspection.words.iter().filter(|word| word.compared.is_some() && !word.identical);
    let threshold = inspection.similarity_test.as_ref().map(|test| f64::from(test.threshold));
    let digits =
        tested.filter_map(|word| Some(digits_to_tell_apart(word.best?.into(), threshold?)));
    digits.max().unwrap_or(USUAL_DIGITS)
}

const USUAL_DIGITS: usize = 3;

fn digits_to_tell_apart(one: f64, other: f64) -> usize {
    let differ = |&digits: &usize| format!("{one:.digits$}") != format!("{other:.digits$}");
    (USUAL_DIGITS..=9).find(differ).unwrap_or(USUAL_DIGITS)
}

/// The distinct origins of some words' candidates, in order of first appearance.
fn origins<'a>(words: impl Iterator<Item = &'a Word>) -> Vec<Origin> {
    let mut origins = Vec::new();
    for origin in words.filter_map(|word| word.origin) {
        if !origins.contains(&origin) {
            origins.push(origin);
        }
    }
    origins
}

fn origin_name(origin: Origin) -> &'static str {
    match origin {
        Origin::Argmax => "argmax",
        Origin::Sample { .. } => "sample",
        Origin::AfterMixed => "later pass",
        Origin::SameReply => "same reply",
        Origin::Beam => "beam",
        Origin::Random => "random",
        Origin::Unstated => "other",
    }
}

/// Completes a sentence whose subject is a candidate.
fn source(origin: Origin) -> String {
    match origin {
        Origin::Argmax => "is the model's likeliest word after the gold words before it".into(),
        Origin::Sample { temperature } => format!(
            "is sampled from the model at temperature {temperature}, so it need not be the \
             likeliest word"
        ),
        Origin::AfterMixed => "is the model's choice after the inputs of the pass before, which \
                               may hold errors of its own"
            .into(),
        Origin::SameReply => "is a random word of the same gold reply".into(),
        Origin::Beam => "comes from a whole reply that beam search found. It follows that reply's \
                         own words, so it need not be the likeliest word after the gold ones"
            .into(),
        Origin::Random => "is a uniformly random word, which the model had no part in".into(),
        Origin::Unstated => "was chosen by the sampler, which does not say how".into(),
    }
}
