use burn::tensor::Tensor;

use super::{Choice, Chosen, Pick};
use crate::{
    Weight,
    gpu::{Gpu, Groups, Params, shader},
    token::NONE,
};

pub fn choose(hidden: &Tensor<2>, table: &Weight, choice: &Choice) -> Chosen {
    let (gpu, count) = (Gpu::of(hidden), choice.slots * choice.best);
    let words = |pick: &Pick| [pick.row as u32, pick.slot as u32, pick.key.0, pick.ending as u32];
    let picks = gpu.upload(&choice.picks.iter().flat_map(words).collect::<Vec<_>>());
    let (tokens, scores) = (gpu.upload(&vec![NONE; count]), gpu.empty(count));
    for slab in gpu.logit_slabs(hidden, table) {
        let before = |row| choice.picks.partition_point(|pick| pick.row < row);
        let (first, end) = (before(slab.rows.start), before(slab.rows.end));
        if first < end {
            gpu.launch(
                shader!("choose.wgsl"),
                Groups::moving(end - first, (8 + 2 * choice.best) * table.shape[0]),
                &[&slab.logits, &picks, &tokens, &scores],
                Params::default()
                    .sizes([first, slab.rows.start, table.shape[0], choice.best])
                    .sizes([choice.scored.into()])
                    .floats([choice.noise]),
            );
        }
    }
    Chosen { tokens: gpu.id_tensor(tokens, count), scores: gpu.tensor(scores, [count]) }
}
