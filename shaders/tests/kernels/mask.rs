use adapbridge_shaders::{
    Layout, Quantity, References, Scope, Sentence,
    random::hash,
    similarity_mask,
    token::{self, END, FIRST_WORD, NONE, START, UNKNOWN},
};
use burn::tensor::{Device, Tensor};
use proptest::prelude::*;

use crate::rig::*;

const VOCABULARY: usize = 200;
/// The word whose embedding is all zeros.
const ZERO: u32 = FIRST_WORD;
const SCOPES: [Scope; 4] = [Scope::Reference, Scope::Prefix, Scope::AllReferences, Scope::Aligned];

/// Where a gold word stands. Each two replies share a context.
struct Place {
    reply: usize,
    position: usize,
}

fn embedding(width: usize) -> Vec<f32> {
    let mut values = noise("table", VOCABULARY * width);
    values[ZERO as usize * width..][..width].fill(0.0);
    values
}

/// The mask in plain tensor code, through the whole matrix of cosines: a row for each prediction
/// and a column for each gold word. Returns each word's best cosine, and whether it is accepted.
fn oracle(
    width: usize,
    replies: &[Vec<u32>],
    guesses: &[u32],
    scope: Scope,
    threshold: f32,
) -> (Vec<f32>, Vec<bool>) {
    let (cpu, words) = (Device::flex(), replies.concat());
    let table = token::floats(embedding(width), [VOCABULARY, width], &cpu);
    let unit = table.clone() / table.square().sum_dim(1).sqrt().clamp_min(1e-30);
    let rows = |ids: &[u32]| unit.clone().select(0, token::ids(ids, &cpu));
    let cosines = rows(guesses).matmul(rows(&words).transpose());

    let places = replies
        .iter()
        .enumerate()
        .flat_map(|(reply, words)| (0..words.len()).map(move |position| Place { reply, position }));
    let places: Vec<Place> = places.collect();
    let counts = |row: usize, column: usize| {
        let (here, there) = (&places[row], &places[column]);
        let in_scope = match scope {
            Scope::Reference => there.reply == here.reply,
            Scope::Prefix => there.reply == here.reply && there.position <= here.position,
            Scope::AllReferences => there.reply / 2 == here.reply / 2,
            Scope::Aligned => row == column,
        };
        in_scope && words[column] >= FIRST_WORD && guesses[row] != NONE
    };
    let n = words.len();
    let grid = |test: &dyn Fn(usize, usize) -> bool| -> Tensor<2> {
        token::floats(
            (0..n * n).map(|index| f32::from(test(index / n, index % n))).collect(),
            [n, n],
            &cpu,
        )
    };
    let same = grid(&|row, column| counts(row, column) && guesses[row] == words[column]);
    let best = cosines
        .mask_fill(grid(&counts).equal_elem(0.0), -1.0)
        .mask_fill(same.clone().equal_elem(1.0), 1.0)
        .max_dim(1);
    let accepted = best.clone().greater_elem(threshold).float() + same.max_dim(1);
    (values(best), values(accepted).into_iter().map(|votes| votes > 0.0).collect())
}

/// Checks every scope on every device, and returns how many words each scope accepted.
fn check(width: usize, replies: &[Vec<u32>], guesses: &[u32], threshold: f32) -> [usize; 4] {
    let mut references = References { words: replies.concat(), sentences: Vec::new() };
    let (mut gold, mut predicted, mut word_rows) = (Vec::new(), Vec::new(), Vec::new());
    for pair in replies.chunks(2) {
        let all = word_rows.len()..word_rows.len() + pair.concat().len();
        for reply in pair {
            let own = word_rows.len()..word_rows.len() + reply.len();
            word_rows.extend(gold.len() + 1..=gold.len() + reply.len());
            gold.extend([START].iter().chain(reply));
            predicted.extend([NONE].iter().chain(&guesses[own.clone()]));
            references.sentences.push(Sentence { own, all: all.clone() });
        }
    }
    SCOPES.map(|scope| {
        let (best, accepted) = oracle(width, replies, guesses, scope, threshold);
        let (mut inputs, mut flags, mut similarity) =
            (gold.clone(), vec![0; gold.len()], vec![-1.0; gold.len()]);
        for (word, &row) in word_rows.iter().enumerate() {
            (flags[row], similarity[row]) = (accepted[word].into(), best[word]);
            inputs[row] = if accepted[word] { guesses[word] } else { gold[row] };
        }
        for device in devices() {
            let mut layout = Layout::new(&device);
            let [_, table] =
                layout.add([("filler".into(), vec![3]), ("table".into(), vec![VOCABULARY, width])]);
            layout.finish().load(Quantity::Value, |_, values| {
                values.copy_from_slice(&embedding(width)[..values.len()])
            });
            let (gold, predicted) = (token::ids(&gold, &device), token::ids(&predicted, &device));
            let masked = similarity_mask(&table, &gold, &predicted, &references, scope, threshold);
            assert_close("similarity", &values(masked.similarity), &similarity);
            assert_eq!(integers(masked.accepted), flags, "{scope:?} on {device:?}");
            assert_eq!(integers(masked.inputs), inputs, "{scope:?} on {device:?}");
        }
        accepted.into_iter().filter(|&accepted| accepted).count()
    })
}

fn draw(name: &str, count: usize) -> Vec<u32> {
    (0..count as u32).map(|index| hash(key(2, name), index) % VOCABULARY as u32).collect()
}

#[test]
fn ragged_replies_of_one_word_and_of_64_and_more_match_at_any_width() {
    let replies: Vec<Vec<u32>> =
        [1, 64, 65, 7, 130].iter().map(|&length| draw(&length.to_string(), length)).collect();
    for width in [3, 8, 64, 67, 100] {
        let [reference, prefix, all, aligned] =
            check(width, &replies, &draw("guesses", 267), 1.5 / (width as f32).sqrt());
        assert!(
            0 < aligned && aligned < prefix && prefix < reference && reference < all && all < 267
        );
    }
}

#[test]
fn a_zero_vector_has_cosine_zero_and_the_threshold_is_strict() {
    assert_eq!(check(10, &[vec![9], vec![ZERO]], &[ZERO, 11], 0.0)[0], 0);
    assert_eq!(check(10, &[vec![9], vec![ZERO]], &[ZERO, 11], -0.001)[0], 2);
}

#[test]
fn a_word_of_the_reference_passes_even_at_a_threshold_of_one() {
    assert_eq!(check(10, &[vec![ZERO, 9, 10]], &[9, ZERO, 11], 1.0), [2, 1, 2, 0]);
}

#[test]
fn special_tokens_are_no_part_of_a_reference() {
    assert_eq!(
        check(10, &[vec![UNKNOWN, END, START, NONE]], &[UNKNOWN, END, 9, NONE], -1.0),
        [0; 4]
    );
}

proptest! {
    #![proptest_config(cases(12))]

    #[test]
    fn any_batch_matches(
        replies in prop::collection::vec(prop::collection::vec(0..30u32, 1..20), 1..6),
        guesses in prop::collection::vec(0..30u32, 100),
        width in 2..80usize,
        threshold in -0.3..0.9f32,
    ) {
        check(width, &replies, &guesses[..replies.concat().len()], threshold);
    }
}
