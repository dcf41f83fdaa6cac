//! The paper's similarity matrix (Figure 2), with its row maxima and the threshold's verdicts.

use std::ops::Range;

use adapbridge_lab::metrics::question::{Inspection, Word};
use leptos::prelude::*;

/// A longer reply shows this many words around the chosen one.
const MOST_WORDS: usize = 32;

fn window(words: usize, chosen: usize) -> Range<usize> {
    let start = chosen.saturating_sub(MOST_WORDS / 2).min(words.saturating_sub(MOST_WORDS));
    start..words.min(start + MOST_WORDS)
}

/// Two digits with no leading zero, to fit a small square.
fn short(cosine: f32) -> String {
    match format!("{cosine:.2}").as_str() {
        // Only a word and itself are fully alike.
        "1.00" => if cosine > 0.9995 { "1" } else { ".99" }.into(),
        "0.00" | "-0.00" => "0".into(),
        text => text.replace("0.", "."),
    }
}

pub fn matrix(inspection: &Inspection, chosen: usize) -> AnyView {
    let Inspection { words, levels, .. } = inspection;
    let shown = window(words.len(), chosen);
    let row = |(index, word): (usize, &Word)| {
        let square = |&cosine: &f32| {
            // Light squares stay under the ink's contrast, and dark ones over the paper's.
            let (class, depth) = match cosine.max(0.0) {
                depth @ 0.75.. => ("deep", 40.0 + 60.0 * depth),
                depth => ("", 55.0 * depth),
            };
            let best = (cosine - word.best).abs() < 1e-5;
            view! { <td class=class class:best=best style=format!("--depth: {depth:.0}%")>{short(cosine)}</td> }
        };
        let verdict = levels.beta.map(|_| match word.passes {
            true => view! { <td class="verdict passes">"yes"</td> },
            false => view! { <td class="verdict">"no"</td> },
        });
        view! {
            <tr class:chosen=index == chosen>
                <th scope="row">{word.predicted.clone()}</th>
                {word.cosines[shown.clone()].iter().map(square).collect_view()}
                <td class="maximum">{format!("{:.3}", word.best)}</td>
                {verdict}
            </tr>
        }
    };
    let heading = |word: &Word| view! { <th scope="col"><span>{word.gold.clone()}</span></th> };
    let part = (shown.len() < words.len())
        .then(|| format!(" Words {} to {} of {}.", shown.start + 1, shown.end, words.len()));
    view! {
        <p class="caption">
            "The similarity matrix: each predicted word (a row) against each gold word (a column)."{part}
        </p>
        <div class="scroll" tabindex="0" role="group" aria-label="Similarity matrix">
            <table class="matrix">
                <thead>
                    <tr>
                        <td />
                        {words[shown.clone()].iter().map(heading).collect_view()}
                        <th scope="col" class="maximum">"best"</th>
                        {levels.beta.map(|beta| view! { <th scope="col" class="verdict">{format!("> {beta:.3}")}</th> })}
                    </tr>
                </thead>
                <tbody>{words.iter().enumerate().skip(shown.start).take(shown.len()).map(row).collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}
