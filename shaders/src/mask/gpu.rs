use super::{Inputs, Masked};
use crate::{
    Quantity, Weight,
    gpu::{Gpu, Groups, shader, shader_struct},
};

shader_struct! {
    /// A piece of the embedding. It has `tokens` rows from `first_token` on, at `offset` in its buffer.
    struct Piece { offset: u32, first_token: u32, tokens: u32, padding: u32 }
}

shader_struct! {
    /// No row has over `most_words` in its scope. With `goes_on`, earlier dispatches had other pieces.
    struct Params {
        of_guesses: Piece, of_words: Piece,
        rows: u32, width: u32, most_words: u32, threshold: f32, goes_on: u32,
    }
}

pub fn mask(inputs: &Inputs) -> Masked {
    let (table, rows) = (inputs.table.buffer(Quantity::Value), inputs.ranges.len());
    let gpu = Gpu::of(&table.tensor());
    let (gold, predicted) = (gpu.ids(inputs.gold), gpu.ids(inputs.predicted));
    let references = gpu.upload(&[inputs.ranges.as_flattened(), inputs.words].concat());
    let [mixed, accepted, similarity] = [rows; 3].map(|count| gpu.empty(count));
    let most_words = inputs.ranges.iter().map(|[first, end]| end - first).max().unwrap_or(0);
    let piece = |(first, piece): (usize, &Weight)| {
        let [offset, first_token, tokens] =
            [piece.offset, first, piece.shape[0]].map(|it| it as u32);
        (piece.buffer(Quantity::Value).handle(), Piece { offset, first_token, tokens, padding: 0 })
    };
    for (table, of_guesses) in inputs.table.pieces().map(piece) {
        for (other, of_words) in inputs.table.pieces().map(piece) {
            let is_the_same = of_guesses.first_token == of_words.first_token;
            let other = if is_the_same { gpu.unused() } else { other };
            gpu.launch(
                shader!("similarity_mask.wgsl").declaring::<Piece>(),
                Groups::moving(rows, 2 * (most_words as usize + 8) * inputs.table.shape[1]),
                &[&table, &other, &gold, &predicted, &references, &mixed, &accepted, &similarity],
                Params {
                    of_guesses,
                    of_words,
                    rows: rows as u32,
                    width: inputs.table.shape[1] as u32,
                    most_words,
                    threshold: inputs.threshold,
                    goes_on: (of_guesses.first_token + of_words.first_token > 0).into(),
                },
            );
        }
    }
    Masked {
        inputs: gpu.id_tensor(mixed, rows),
        accepted: gpu.id_tensor(accepted, rows),
        similarity: gpu.tensor(similarity, [rows]),
    }
}
