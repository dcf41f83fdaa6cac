//! Finds out how much work suits a GPU at once.

use burn::tensor::{Device, Tensor};
use web_time::Instant;

use super::Kind;
use crate::{
    Layout, Precision, Quantity,
    error::DeviceError,
    gpu::{Capacity, Context, Gpu},
    matmul::{Fused, Matmul},
    token,
};

/// The time that a submission should take. A watchdog allows forty times as long, which leaves room
/// for a GPU that slows down when it is hot, and for kernels that are slower than their work says.
const SUBMISSION_SECONDS: f64 = 0.05;
/// The fewest and the most multiply-adds in a submission.
const SUBMISSION_WORK: [f64; 2] = [(1u64 << 28) as f64, (1u64 << 39) as f64];
/// The rows and the columns of the product that is timed.
const SIDE: usize = 1024;
/// The terms of that product's sum, and how often it is repeated. The first round compiles the shader.
const ROUNDS: [(usize, usize); 5] = [(128, 1), (128, 1), (1024, 1), (1024, 8), (1024, 64)];
/// A round that takes this much longer than the smallest one has measured the GPU and not the read.
const ENOUGH_SECONDS: f64 = 0.02;

impl Capacity {
    /// That of a card such as an RTX 4090 or an H100.
    pub const LARGE_CARD: Self = Self { submission: SUBMISSION_WORK[1] as u64, workgroups: 256 };
}

/// The workgroups depend on the kind of GPU alone, since they decide how results round.
pub async fn measure(device: &Device, kind: Kind) -> Result<Capacity, DeviceError> {
    let mut capacity = match kind {
        Kind::Software => return Ok(Capacity { workgroups: 4, ..Capacity::default() }),
        Kind::Discrete | Kind::Virtual => Capacity::LARGE_CARD,
        Kind::Integrated | Kind::Other => Capacity::default(),
    };
    let [least, most] = SUBMISSION_WORK;
    let (mut speed, mut shortest) = (0f64, f64::INFINITY);
    capacity.submission = least as u64;
    let before = assume(device, None);
    for (terms, repeats) in ROUNDS {
        assume(device, Some(capacity));
        let seconds = time_products(device, terms, repeats).await?;
        // The time includes the read, so the GPU is at least this fast.
        speed = speed.max((SIDE * SIDE * terms * repeats) as f64 / seconds);
        capacity.submission = (speed * SUBMISSION_SECONDS).clamp(least, most) as u64;
        shortest = shortest.min(seconds);
        if terms * repeats > ROUNDS[0].0 && seconds > shortest + ENOUGH_SECONDS {
            break;
        }
    }
    assume(device, before);
    Ok(capacity)
}

async fn time_products(device: &Device, terms: usize, repeats: usize) -> Result<f64, DeviceError> {
    let (gpu, mut layout) = (Gpu::on(device), Layout::new(device));
    let [weight] = layout.add([("weight".into(), vec![terms, SIDE])]);
    layout.finish().load(Quantity::Value, |_, values| values.fill(0.5));
    let x: Tensor<2> = token::floats(vec![0.5; SIDE * terms], [SIDE, terms], device);
    let wait = async || token::read_floats(token::floats(vec![0.0], [1], device)).await;
    wait().await?;
    let started = Instant::now();
    for _ in 0..repeats {
        Matmul::new(&gpu, Precision::F32).forward(&x, &weight, Fused::default(), None);
    }
    wait().await?;
    Ok(started.elapsed().as_secs_f64())
}

/// The capacity that the calling thread's work on `device` is cut for, or `None` for the CPU.
pub fn capacity(device: &Device) -> Option<Capacity> {
    Context::on(device).map(|context| context.capacity())
}

/// Makes the calling thread cut its work for `capacity` in place of the device's own, and returns
/// what it assumed before. So a small test can take the paths of a large run, or of another GPU.
pub fn assume(device: &Device, capacity: Option<Capacity>) -> Option<Capacity> {
    Context::on(device)?.stream(|stream| std::mem::replace(&mut stream.assumed, capacity))
}
