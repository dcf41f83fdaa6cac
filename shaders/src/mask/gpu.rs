use super::{Inputs, Masked};
use crate::{
    Quantity,
    gpu::{Gpu, Groups, shader, shader_struct},
};

shader_struct! {
    /// `offset` is where the embedding starts among the flat weights. No row has over `most_words` in its scope.
    struct Params { rows: u32, width: u32, offset: u32, most_words: u32, threshold: f32 }
}

pub fn mask(inputs: &Inputs) -> Masked {
    let (table, rows) = (inputs.table.buffer(Quantity::Value), inputs.ranges.len());
    let gpu = Gpu::of(&table.tensor());
    let (gold, predicted) = (gpu.ids(inputs.gold), gpu.ids(inputs.predicted));
    let references = gpu.upload(&[inputs.ranges.as_flattened(), inputs.words].concat());
    let [mixed, accepted, similarity] = [rows; 3].map(|count| gpu.empty(count));
    let most_words = inputs.ranges.iter().map(|[first, end]| end - first).max().unwrap_or(0);
    gpu.launch(
        shader!("similarity_mask.wgsl"),
        Groups::moving(rows, 2 * (most_words as usize + 8) * inputs.table.shape[1]),
        &[&table.handle(), &gold, &predicted, &references, &mixed, &accepted, &similarity],
        Params {
            rows: rows as u32,
            width: inputs.table.shape[1] as u32,
            offset: inputs.table.offset as u32,
            most_words,
            threshold: inputs.threshold,
        },
    );
    Masked {
        inputs: gpu.id_tensor(mixed, rows),
        accepted: gpu.id_tensor(accepted, rows),
        similarity: gpu.tensor(similarity, [rows]),
    }
}
