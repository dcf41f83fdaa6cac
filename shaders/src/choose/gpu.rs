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
        truncates: u32, top_k: u32, top_p: f32, least: f32,
    }
}

shader_struct! {
    struct PickParams { row: u32, slot: u32, key: u32, lowest: u32, highest: u32, first_ban: u32, end_ban: u32 }
}

pub fn choose(hidden: &Tensor<2>, table: &Weight, choice: &Choice, ranked: Option<usize>) -> Ids {
    let (gpu, best) = (Gpu::of(hidden), ranked.unwrap_or(1));
    let count = choice.slots * ranked.map_or(1, |best| 2 * best);
    let mut bans = Vec::new();
    let params = |(index, &Pick { row, slot, key, allowed }): (usize, &Pick)| {
        let ([lowest, highest], first_ban) = (allowed.range(), bans.len() as u32);
        bans.extend_from_slice(choice.bans_of(index));
        let end_ban = bans.len() as u32;
        PickParams { row: row as u32, slot: slot as u32, key, lowest, highest, first_ban, end_ban }
    };
    let picks = gpu.upload(&choice.picks.iter().enumerate().map(params).collect::<Vec<_>>());
    let bans = if bans.is_empty() { gpu.unused() } else { gpu.upload(&bans) };
    // Each of the two searches for a floor reads the row 30 times.
    let passes = 8 + 2 * best + if choice.truncates() { 64 } else { 0 };
    let chosen = gpu.upload(&vec![NONE; count]);
    for slab in Matmul::new(&gpu, choice.precision).logit_slabs(hidden, table) {
        let before = |row| choice.picks.partition_point(|pick| pick.row < row);
        let (first, end) = (before(slab.rows.start), before(slab.rows.end));
        if first < end {
            gpu.launch(
                shader!("truncate.wgsl", "choose.wgsl").declaring::<PickParams>(),
                Groups::moving(end - first, passes * table.shape[0]),
                &[&slab.logits, &picks, &chosen, &bans],
                Params {
                    first_pick: first as u32,
                    first_row: slab.rows.start as u32,
                    vocabulary: table.shape[0] as u32,
                    best: best as u32,
                    scored: ranked.is_some().into(),
                    banned: choice.banned,
                    noise: choice.noise,
                    truncates: choice.truncates().into(),
                    top_k: choice.truncation.top_k as u32,
                    top_p: choice.truncation.top_p,
                    least: choice.truncation.least,
                },
            );
        }
    }
    gpu.id_tensor(chosen, count)
}
