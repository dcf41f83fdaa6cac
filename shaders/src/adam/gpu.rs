use super::{INFINITE_NORM, NORM_EPSILON, Update};
use crate::{
    Parameters, Quantity,
    gpu::{Gpu, Groups, Params, THREADS, shader},
    token::Ids,
};

/// Vectors that a thread takes, at least.
const PER_THREAD: usize = 16;
/// Workgroups that share a chunk, at most. Each of them adds up all the partial sums of squares.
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
            &[&chunk.quantity(Quantity::Gradient).handle(), &squares],
            Params::default().sizes([floats / 4, groups, first_sum]).floats([INFINITE_NORM]),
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
            Params::default()
                .sizes([floats / 4, groups, sums])
                .floats([beta1, beta2, step, epsilon])
                .floats([clip, unscale, NORM_EPSILON, INFINITE_NORM]),
        );
    }
    gpu.id_tensor(skipped, 1)
}
