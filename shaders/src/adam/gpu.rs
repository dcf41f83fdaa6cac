use super::{INFINITE_NORM, NORM_EPSILON, Update};
use crate::{
    Parameters, Quantity,
    gpu::{Gpu, Groups, THREADS, shader, shader_struct},
    token::Ids,
};

shader_struct! {
    struct SquaresParams { quads: u32, groups: u32, first_sum: u32, infinite_bits: u32 }
}

shader_struct! {
    struct UpdateParams {
        quads: u32, groups: u32, sums: u32,
        beta1: f32, beta2: f32, step: f32, epsilon: f32, clip: f32, unscale: f32,
        norm_epsilon: f32, infinite_norm: f32,
    }
}

/// The fewest quads that one thread takes.
const PER_THREAD: usize = 16;
/// The most workgroups that share a chunk. Each of them adds up all the partial sums of squares.
const MOST_GROUPS: usize = 1024;

pub fn apply(parameters: &Parameters, update: Update) -> Ids {
    let gpu = Gpu::of(&parameters.chunks[0].quantity(Quantity::Value).tensor());
    let groups = |floats: usize| (floats / 4).div_ceil(THREADS * PER_THREAD).min(MOST_GROUPS);
    let sums: usize = parameters.chunks.iter().map(|chunk| groups(chunk.len())).sum();
    let (squares, skipped) = (gpu.empty(sums), gpu.empty(1));

    let mut first_sum = 0;
    for chunk in &parameters.chunks {
        let (floats, groups) = (chunk.len(), groups(chunk.len()));
        gpu.launch(
            shader!("squares.wgsl"),
            Groups::moving(groups, floats / groups),
            &[&chunk.complete(Quantity::Gradient).handle(), &squares],
            SquaresParams {
                quads: (floats / 4) as u32,
                groups: groups as u32,
                first_sum: first_sum as u32,
                infinite_bits: INFINITE_NORM.to_bits(),
            },
        );
        first_sum += groups;
    }
    let Update { beta1, beta2, step, epsilon, clip, unscale } = update;
    for chunk in &parameters.chunks {
        let (floats, groups) = (chunk.len(), groups(chunk.len()));
        let quantities =
            [Quantity::Value, Quantity::Gradient, Quantity::FirstMoment, Quantity::SecondMoment];
        let [values, gradient, firsts, seconds] =
            quantities.map(|quantity| chunk.quantity(quantity).handle());
        gpu.launch(
            shader!("update.wgsl"),
            Groups::moving(groups, 8 * floats / groups + sums),
            &[&values, &gradient, &firsts, &seconds, &squares, &skipped],
            UpdateParams {
                quads: (floats / 4) as u32,
                groups: groups as u32,
                sums: sums as u32,
                beta1,
                beta2,
                step,
                epsilon,
                clip,
                unscale,
                norm_epsilon: NORM_EPSILON,
                infinite_norm: INFINITE_NORM,
            },
        );
    }
    gpu.id_tensor(skipped, 1)
}
