//! The tables of runs: a row for each name, with means and intervals across its seeds.

use std::iter::once;

use super::{
    Comparison, MISSING, Scoring, Table,
    columns::{Column, EXPOSURE, MORE, PAPER, PER_PAIR, PERPLEXITY, TRAINING},
    comparison::Group,
    notes,
};
use crate::metrics::{
    Estimate, TextScores, estimate,
    outcome::{Outcome, Summary},
};

/// Decimal places in a file that a program will read.
const FULL_PLACES: usize = 6;

/// A column's name, its decimal places, and each group's figure.
type Filled = (&'static str, usize, Vec<Option<Estimate>>);

/// The paper's Table 3.
pub fn results(outcomes: &[Outcome]) -> Table {
    Comparison::new(outcomes).results()
}

/// Every table of figures, with its title.
pub fn all(outcomes: &[Outcome]) -> Vec<(&'static str, Table)> {
    Comparison::new(outcomes).all()
}

/// Up to `count` test contexts, evenly spread, with a reference and each sampler's first seed.
pub fn replies(outcomes: &[Outcome], count: usize) -> Table {
    let groups = Comparison::new(outcomes).groups;
    let samples = outcomes.first().map_or(&[][..], |outcome| &outcome.samples);
    let count = count.min(samples.len());
    let row = |row: usize| {
        let sample = &samples[row * samples.len() / count];
        let replies = groups.iter().map(|group| {
            let same = group.runs[0].samples.iter().find(|other| other.context == sample.context);
            same.map(|same| same.reply.clone()).unwrap_or_default()
        });
        let reference = sample.references.first().cloned().unwrap_or_default();
        [sample.context.clone(), reference].into_iter().chain(replies).collect()
    };
    let names = ["context", "a reference"].into_iter().chain(groups.iter().map(|group| group.name));
    Table {
        header: names.map(String::from).collect(),
        rows: (0..count).map(row).collect(),
        notes: Vec::new(),
    }
}

impl Comparison<'_> {
    /// The tables that apply, with their titles.
    pub fn all(&self) -> Vec<(&'static str, Table)> {
        let mut tables = vec![("Results", self.results()), ("More on the replies", self.more())];
        tables.extend(self.exposure().map(|table| ("Exposure bias", table)));
        tables
    }

    /// The paper's Table 3, with what the sampler did and how fast.
    pub fn results(&self) -> Table {
        let columns = self.of_run(&PERPLEXITY).chain(self.of_text(&PAPER));
        let mut table = self.table(columns.chain(self.of_run(&TRAINING)), None);
        let Some(first) = self.runs().next() else { return table };
        let scored = notes::scored(&Scoring::of(first));
        table.notes = vec![format!("{} {scored}", self.about_runs()), notes::RATES.into()];
        for group in &self.groups {
            let settings = self.settings(group);
            table
                .notes
                .extend((!settings.is_empty()).then(|| format!("{}: {settings}", group.name)));
        }
        self.with_tests(table)
    }

    /// sacreBLEU, the generic-reply measures, and the scores per test pair.
    pub fn more(&self) -> Table {
        let Some(scoring) = self.runs().next().map(Scoring::of) else { return Table::default() };
        let table = self.table(self.of_text(scoring.more_columns()), None);
        self.with_tests(Table { notes: notes::more(&scoring), ..table })
    }

    /// The exposure measures, if any run has them.
    pub fn exposure(&self) -> Option<Table> {
        let exposures = || self.runs().map(|run| &run.summary.exposure);
        let on_grammar = exposures().any(|exposure| exposure.grammar.is_some());
        let mut table = self.table(self.of_run(&EXPOSURE), None);
        table.notes.push(notes::ACCURACY.into());
        table.notes.extend(on_grammar.then(|| notes::GRAMMAR.into()));
        (on_grammar || exposures().any(|exposure| !exposure.by_position.is_empty()))
            .then_some(table)
    }

    /// Every figure and what the notes would say, as columns, for [`Table::to_csv`].
    pub fn spreadsheet(&self) -> Table {
        let text = self.of_text(PAPER.iter().chain(&MORE).chain(&PER_PAIR));
        let rest = self.of_run(TRAINING.iter().chain(&EXPOSURE));
        let columns = self.of_run(&PERPLEXITY).chain(text).chain(rest);
        let mut table = self.table(columns, Some(FULL_PLACES));
        table.header.extend(TextScores::NAMES.map(|name| format!("p {name}")));
        let about = ["seeds", "steps", "settings", "tokenisation", "sacreBLEU signature"];
        table.header.extend(about.map(String::from));
        for (row, (group, p)) in table.rows.iter_mut().zip(self.tests()) {
            let shown = |p: f64| format!("{p:.FULL_PLACES$}");
            row.extend(p.map_or([MISSING; 6].map(String::from), |p| p.to_array().map(shown)));
            let scoring = Scoring::of(group.runs[0]);
            row.extend([
                group.runs.len().to_string(),
                group.runs[0].summary.steps.to_string(),
                self.settings(group),
                scoring.tokenize.name().into(),
                scoring.signature,
            ]);
        }
        table
    }

    fn of_run(
        &self,
        columns: impl IntoIterator<Item = &'static Column<Summary>>,
    ) -> impl Iterator<Item = Filled> {
        columns.into_iter().map(|column| self.fill(column, |summary| summary))
    }

    fn of_text(
        &self,
        columns: impl IntoIterator<Item = &'static Column<TextScores>>,
    ) -> impl Iterator<Item = Filled> {
        columns.into_iter().map(|column| self.fill(column, |summary| &summary.text))
    }

    fn fill<T>(&self, column: &Column<T>, part: fn(&Summary) -> &T) -> Filled {
        let figure = |group: &Group| {
            let values = group.runs.iter().map(|run| (column.value)(part(&run.summary)));
            Some(estimate(&values.collect::<Option<Vec<_>>>()?))
        };
        (column.name, column.places, self.groups.iter().map(figure).collect())
    }

    /// Leaves out a column that applies to no row.
    fn table(&self, columns: impl Iterator<Item = Filled>, fixed_places: Option<usize>) -> Table {
        let applies = |column: &Filled| column.2.is_empty() || column.2.iter().any(Option::is_some);
        let columns: Vec<Filled> = columns.filter(applies).collect();
        let row = |(row, group): (usize, &Group)| {
            let cells = columns.iter().map(|(_, places, figures)| {
                figures[row].map_or(MISSING.into(), |x| x.shown(fixed_places.unwrap_or(*places)))
            });
            once(group.name.to_owned()).chain(cells).collect()
        };
        Table {
            header: once("sampler").chain(columns.iter().map(|c| c.0)).map(String::from).collect(),
            rows: self.groups.iter().enumerate().map(row).collect(),
            notes: Vec::new(),
        }
    }

    fn with_tests(&self, mut table: Table) -> Table {
        let tests = self.tests().filter_map(|(group, p)| Some((group.name, p?)));
        table.notes.extend(notes::tests(self.groups[0].name, tests, &table.header));
        table
    }
}
