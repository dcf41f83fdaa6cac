//! The paper's similarity matrix (Figure 2), with its row maxima and the threshold's verdicts.

use std::ops::Range;

use adapbridge_lab::{
    metrics::question::{Inspection, Word},
    report::{
        inspection::{closeness, cosine_digits, rule},
        table::MISSING,
    },
};
use leptos::prelude::*;

/// A longer reply shows this many words around the chosen one.
const MOST_WORDS: usize = 32;

fn window(words: usize, chosen: usize) -> Range<usize> {
    let start = chosen.saturating_sub(MOST_WORDS / 2).min(words.saturating_sub(MOST_WORDS));
    start..words.min(start + MOST_WORDS)
}

/// Writes a cosine with two digits and no leading zero, to fit a small square. Only a word's cosine
/// with itself is written as 1.
fn short(cosine: f32) -> String {
    match format!("{cosine:.2}").as_str() {
        "1.00" => if cosine >= 1.0 { "1" } else { ".99" }.into(),
        "0.00" | "-0.00" => "0".into(),
        text => text.replace("0.", "."),
    }
}

/// The cell of a candidate and the gold word at `column`. It is empty unless the two were compared.
fn square(word: &Word, column: usize) -> AnyView {
    let compared = word.compared.as_ref().is_some_and(|columns| columns.contains(&column));
    let Some(cosine) = word.cosines[column].filter(|_| compared) else {
        return view! { <td class="square" /> }.into_any();
    };
    // Light squares keep their contrast with dark text, and deep ones with light text.
    let (class, depth) = match cosine.max(0.0) {
        depth @ 0.75.. => ("square deep", 40.0 + 60.0 * depth),
        depth => ("square", 55.0 * depth),
    };
    let best = word.best.is_some_and(|best| (cosine - best).abs() < 1e-6);
    view! { <td class=class class:best=best style=format!("--depth: {depth:.0}%")>{short(cosine)}</td> }
        .into_any()
}

/// Shows exactly the comparisons that the sampler made, and nothing if it has no similarity test.
pub fn matrix(inspection: &Inspection, chosen: usize) -> AnyView {
    let Inspection { words, similarity_test: Some(test), .. } = inspection else {
        return ().into_any();
    };
    let (shown, digits) = (window(words.len(), chosen), cosine_digits(inspection));
    let row = |(index, word): (usize, &Word)| {
        let best = word.compared.as_ref().and(word.best).map(|best| format!("{best:.digits$}"));
        let passes = word.compared.is_some() && word.passes;
        view! {
            <tr class:chosen=index == chosen>
                <th scope="row">{word.origin.map_or(MISSING, |_| word.predicted.as_str()).to_owned()}</th>
                {shown.clone().map(|column| square(word, column)).collect_view()}
                <td class="maximum">{best}</td>
                <td class="verdict" class:passes=passes>{closeness(word)}</td>
            </tr>
        }
    };
    let heading = |word: &Word| view! { <th scope="col"><span>{word.gold.clone()}</span></th> };
    let part = (shown.len() < words.len()).then(|| {
        format!(" Words {} to {} of {} are shown.", shown.start + 1, shown.end, words.len())
    });
    let table = match words.iter().any(|word| word.compared.is_some()) {
        false => view! { <p class="muted">"This reply has no candidates, so nothing was compared."</p> }
            .into_any(),
        true => view! {
            <p class="caption">
                "The cosine of each candidate (a row) with each gold word (a column). A row's best "
                "is boxed, and an empty square was not compared."{part}
            </p>
            <div class="scroll" tabindex="0" role="group" aria-label="Similarity matrix">
                <table class="matrix">
                    <thead>
                        <tr>
                            <td />
                            {words[shown.clone()].iter().map(heading).collect_view()}
                            <th scope="col" class="maximum">"best"</th>
                            <th scope="col" class="verdict">{format!("> {:.digits$}", test.threshold)}</th>
                        </tr>
                    </thead>
                    <tbody>{words.iter().enumerate().skip(shown.start).take(shown.len()).map(row).collect_view()}</tbody>
                </table>
            </div>
        }
        .into_any(),
    };
    view! { <p class="rule">{rule(inspection)}</p>{table} }.into_any()
}
