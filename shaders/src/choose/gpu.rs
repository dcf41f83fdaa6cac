use burn::tensor::Tensor;

use super::{Choice, Chosen, Pick};
use crate::{
    Weight,
    gpu::{Gpu, Groups, shader, shader_struct},
    matmul::Matmul,
    token::NONE,
};

shader_struct! {
    struct Params {
        first_pick: u32, first_row: u32, vocabulary: u32,
        best: u32, scored: u32, banned: u32, noise: f32,
    }
}

shader_struct! {
    struct PickParams { row: u32, slot: u32, key: u32, ending: u32 }
}

pub fn choose(hidden: &Tensor<2>, table: &Weight, choice: &Choice) -> Chosen {
    let (gpu, count) = (Gpu::of(hidden), choice.slots * choice.best);
    let params = |&Pick { row, slot, key, ending }: &Pick| PickParams {
        row: row as u32,
        slot: slot as u32,
        key,
        ending: ending as u32,
    };
    let picks = gpu.upload(&choice.picks.iter().map(params).collect::<Vec<_>>());
    let (tokens, scores) = (gpu.upload(&vec![NONE; count]), gpu.empty(count));
    for slab in Matmul::new(&gpu, choice.precision).logit_slabs(hidden, table) {
        let before = |row| choice.picks.partition_point(|pick| pick.row < row);
        let (first, end) = (before(slab.rows.start), before(slab.rows.end));
        if first < end {
            gpu.launch(
                shader!("choose.wgsl").declaring::<PickParams>(),
                Groups::moving(end - first, (8 + 2 * choice.best) * table.shape[0]),
                &[&slab.logits, &picks, &tokens, &scores],
                Params {
                    first_pick: first as u32,
                    first_row: slab.rows.start as u32,
                    vocabulary: table.shape[0] as u32,
                    best: choice.best as u32,
                    scored: choice.scored.into(),
                    banned: choice.banned,
                    noise: choice.noise,
                },
            );
        }
    }
    Chosen { tokens: gpu.id_tensor(tokens, count), scores: gpu.tensor(scores, [count]) }
}
