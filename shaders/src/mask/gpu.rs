use super::{Inputs, Masked};
use crate::{
    Quantity,
    gpu::{Gpu, Groups, Params, shader},
};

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
        Params::default()
            .sizes([rows, inputs.table.shape[1], inputs.table.offset])
            .floats([inputs.threshold]),
    );
    Masked {
        inputs: gpu.id_tensor(mixed, rows),
        accepted: gpu.id_tensor(accepted, rows),
        similarity: gpu.tensor(similarity, [rows]),
    }
}
