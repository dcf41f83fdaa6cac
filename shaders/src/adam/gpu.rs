use super::{NORM_EPSILON, Update};
use crate::{
    Parameters, Plane,
    gpu::{Gpu, Params, THREADS, shader},
};

/// Vectors that a thread takes, at least.
const PER_THREAD: usize = 16;
/// Workgroups that share a chunk, at most. Each of them adds up all the partial sums of squares.
const MOST_GROUPS: usize = 1024;

pub fn apply(parameters: &Parameters, update: Update) {
    let gpu = Gpu::of(&parameters.chunks[0].plane(Plane::Value).tensor());
    let groups = |floats: usize| (floats / 4).div_ceil(THREADS * PER_THREAD).min(MOST_GROUPS);
    let sums: usize = parameters.chunks.iter().map(|chunk| groups(chunk.len())).sum();
    let squares = gpu.empty(sums);

    let mut first_sum = 0;
    for chunk in &parameters.chunks {
        let params = Params::default().sizes([chunk.len() / 4, first_sum]);
        let gradient = chunk.plane(Plane::Gradient).handle();
        gpu.launch(shader!("squares.wgsl"), groups(chunk.len()), &[&gradient, &squares], params);
        first_sum += groups(chunk.len());
    }
    let Update { beta1, beta2, step, epsilon, clip } = update;
    for chunk in &parameters.chunks {
        let planes = [Plane::Value, Plane::Gradient, Plane::FirstMoment, Plane::SecondMoment];
        let [values, gradient, firsts, seconds] = planes.map(|plane| chunk.plane(plane).handle());
        gpu.launch(
            shader!("update.wgsl"),
            groups(chunk.len()),
            &[&values, &gradient, &firsts, &seconds, &squares],
            Params::default().sizes([chunk.len() / 4, sums]).floats([
                beta1,
                beta2,
                step,
                epsilon,
                clip,
                NORM_EPSILON,
            ]),
        );
    }
}
