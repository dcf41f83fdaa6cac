//! The paper's Table 4.

use super::{agreement::Agreement, panel::Panel, rater::Score};
use adapbridge_lab::{
    metrics::{DRAWS, p_value_of_differences},
    report::rating::Sheet,
    table::{Cell, Table},
};

/// The first sampler follows the ground truth.
const BASELINE: usize = 1;

#[derive(Debug, Clone, PartialEq)]
pub struct RatingResults {
    /// The systems, in the order of [`Sheet::systems`].
    pub systems: Vec<SystemScores>,
    raters: usize,
    /// How many contexts some rater has finished, and how many there are.
    contexts: [usize; 2],
    agreement: Option<Agreement>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SystemScores {
    pub system: String,
    /// The percentage of its ratings with each of [`Score::ALL`].
    pub shares: [f64; 3],
    pub mean: f64,
    /// The p-value of the difference between its mean and the baseline's.
    pub p: Option<f64>,
}

impl Panel {
    /// There are no results until someone has rated every reply to a context.
    pub fn results(&self, sheet: &Sheet) -> Option<RatingResults> {
        let rated = self.by_context(sheet);
        let raters = rated.first()?[0].len();
        let ratings = rated.iter().map(|context| context[0].len()).sum::<usize>() as f64;
        let scores_of = |(system, name): (usize, &String)| {
            let all = rated.iter().flat_map(|context| &context[system]).copied();
            let sums = |system: usize| {
                let sum = |scores: &[Score]| scores.iter().map(|&s| f64::from(s as u8)).sum();
                rated.iter().map(move |context| -> f64 { sum(&context[system]) })
            };
            let gaps: Vec<f64> = sums(system).zip(sums(BASELINE)).map(|(a, b)| a - b).collect();
            SystemScores {
                system: name.clone(),
                shares: Score::count(all).map(|count| 100.0 * count as f64 / ratings),
                mean: sums(system).sum::<f64>() / ratings,
                p: (system != BASELINE).then(|| p_value_of_differences(&gaps)),
            }
        };
        Some(RatingResults {
            systems: sheet.systems.iter().enumerate().map(scores_of).collect(),
            raters,
            contexts: [rated.len(), sheet.items.len()],
            agreement: self.agreement(),
        })
    }

    /// The scores by context, system and rater, for the contexts that some rater finished.
    fn by_context(&self, sheet: &Sheet) -> Vec<Vec<Vec<Score>>> {
        let (mut rated, mut start) = (Vec::new(), 0);
        for item in &sheet.items {
            let end = start + item.replies.len();
            let mut systems = vec![Vec::new(); sheet.systems.len()];
            for scores in self.raters().filter_map(|rater| rater.scores.get(start..end)) {
                for (reply, &score) in item.replies.iter().zip(scores) {
                    reply.systems.iter().for_each(|&system| systems[system].push(score));
                }
            }
            rated.extend((!systems[0].is_empty()).then_some(systems));
            start = end;
        }
        rated
    }
}

impl RatingResults {
    pub fn table(&self) -> Table {
        let row = |SystemScores { system, shares, mean, p }: &SystemScores| {
            let mut row = vec![Cell::from(system.clone())];
            row.extend(shares.iter().chain([mean]).map(|&figure| Cell::number(figure, 2)));
            row.push(Cell::number(*p, 3));
            row
        };
        let mut header = vec!["system".to_owned()];
        header.extend(Score::ALL.map(|score| format!("{} (%)", score.name())));
        header.extend(["mean".into(), "p".into()]);
        let Self { raters, contexts: [rated, all], .. } = *self;
        let notes = vec![
            format!(
                "{raters} rater{}, on {rated} of {all} contexts. A rater counts on a context once \
                 they have rated all of its replies.",
                if raters == 1 { "" } else { "s" },
            ),
            format!(
                "Relevant scores 3, common 2 and not relevant 1. p tests the mean against that of \
                 {}, by paired randomisation over contexts ({DRAWS} draws).",
                self.systems[BASELINE].system
            ),
            self.agreement_note(),
        ];
        Table::new(header, self.systems.iter().map(row)).with_notes(notes)
    }

    fn agreement_note(&self) -> String {
        let Some(Agreement { replies, observed, kappa }) = self.agreement else {
            return "Agreement needs a second rater.".into();
        };
        let kappa = match kappa {
            Some(kappa) => {
                format!("Fleiss' κ = {kappa:.2}, where 1 is full agreement and 0 chance")
            }
            None => "Fleiss' κ is not defined while they all have one score".into(),
        };
        format!(
            "On the {replies} replies with several raters, two agree {:.0}% of the time. {kappa}.",
            100.0 * observed
        )
    }
}
