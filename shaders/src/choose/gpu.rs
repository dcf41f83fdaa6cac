use burn::tensor::Tensor;

use super::{Choice, Pick};
use crate::{
    Weight,
    gpu::{Gpu, Groups, shader, shader_struct},
    matmul::Matmul,
    token::{Ids, NONE},
};

shader_struct! {
    struct Params {
        first_pick: u32, first_row: u32, vocabulary: u32,
        best: u32, scored: u32, banned: u32, noise: f32,
    }
}

shader_struct! {
    struct PickParams { row: u32, slot: u32, key: u32, lowest: u32, highest: u32 }
}

pub fn choose(hidden: &Tensor<2>, table: &Weight, choice: &Choice, ranked: Option<usize>) -> Ids {
    let (gpu, best) = (Gpu::of(hidden), ranked.unwrap_or(1));
    let count = choice.slots * ranked.map_or(1, |best| 2 * best);
    let params = |&Pick { row, slot, key, allowed }: &Pick| {
        let [lowest, highest] = allowed.range();
        PickParams { row: row as u32, slot: slot as u32, key, lowest, highest }
    };
    let picks = gpu.upload(&choice.picks.iter().map(params).collect::<Vec<_>>());
    let chosen = gpu.upload(&vec![NONE; count]);
    for slab in Matmul::new(&gpu, choice.precision).logit_slabs(hidden, table) {
        let before = |row| choice.picks.partition_point(|pick| pick.row < row);
        let (first, end) = (before(slab.rows.start), before(slab.rows.end));
        if first < end {
            gpu.launch(
                shader!("choose.wgsl").declaring::<PickParams>(),
                Groups::moving(end - first, (8 + 2 * best) * table.shape[0]),
                &[&slab.logits, &picks, &chosen],
                Params {
                    first_pick: first as u32,
                    first_row: slab.rows.start as u32,
                    vocabulary: table.shape[0] as u32,
                    best: best as u32,
                    scored: ranked.is_some().into(),
                    banned: choice.banned,
                    noise: choice.noise,
                },
            );
        }
    }
    gpu.id_tensor(chosen, count)
}
