//! Runs a fused operation and its plain twin on the same values, forward and backward.

use std::{collections::HashMap, sync::LazyLock};

use adapbridge_shaders::{
    Dropout, Layout, Parameters, Quantity, Weight,
    device::{self, Adapter, Capacity},
    random::{hash, uniform},
    token,
};
use burn::tensor::{Device, Tensor, wgpu::wgpu};
use futures::executor::block_on;
use proptest::test_runner::{Config, RngSeed};

/// The CPU, and the GPU, which takes so little work at once that all but the smallest launches are cut.
pub fn devices() -> [Device; 2] {
    [Device::flex(), open_gpu().unwrap()]
}

/// Makes this thread cut its products as for a GPU that `workgroups` keep busy.
pub fn cut_for(workgroups: usize) {
    device::assume(&open_gpu().unwrap(), Some(Capacity { submission: 1 << 20, workgroups }));
}

/// The GPU has no more than WebGPU promises of any adapter.
pub fn open_gpu() -> Result<Device, String> {
    static ADAPTERS: LazyLock<Vec<Adapter>> = LazyLock::new(|| block_on(device::adapters()));
    let adapter = ADAPTERS.iter().find(|it| it.number == Some(0));
    let adapter = adapter.expect("a wgpu adapter; `scripts/test` installs a software one");
    let gpu = block_on(adapter.open_within(wgpu::Limits::default()))?;
    let assumed = device::assume(&gpu, None);
    device::assume(&gpu, assumed.or(Some(Capacity { submission: 1 << 20, workgroups: 16 })));
    Ok(gpu)
}

pub fn cases(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 8,
        ..Config::default()
    }
}

pub fn key(seed: u32, name: &str) -> u32 {
    name.bytes().fold(seed, |key, byte| hash(key, u32::from(byte) + 1))
}

/// Values in (−1, 1) that depend on `name` alone.
pub fn noise(name: &str, count: usize) -> Vec<f32> {
    let key = key(7, name);
    (0..count as u32).map(|index| 2.0 * uniform(hash(key, index)) - 1.0).collect()
}

pub fn matrix(name: &str, shape: [usize; 2], device: &Device) -> Tensor<2> {
    token::floats(noise(name, shape[0] * shape[1]), shape, device)
}

pub fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    block_on(token::read_floats(tensor.without_autodiff())).unwrap()
}

pub fn integers(ids: token::Ids) -> Vec<u32> {
    block_on(token::read_ids(ids)).unwrap()
}

#[track_caller]
pub fn assert_close(what: &str, ours: &[f32], expected: &[f32]) {
    assert_eq!(ours.len(), expected.len(), "{what}");
    let tolerance = 1e-4 * expected.iter().fold(0.01f32, |most, value| most.max(value.abs()));
    for (index, (ours, expected)) in ours.iter().zip(expected).enumerate() {
        assert!(
            (ours - expected).abs() <= tolerance,
            "{what}[{index}]: {ours}, expected {expected}"
        );
    }
}

/// Lays weights out after a filler, so that none starts at offset 0, and fills them with [`noise`].
pub fn parameters<W>(device: &Device, lay_out: impl FnOnce(&mut Layout) -> W) -> (Parameters, W) {
    let mut layout = Layout::new(device);
    layout.add([("filler".into(), vec![5])]);
    let weights = lay_out(&mut layout);
    let parameters = layout.finish();
    parameters.load(Quantity::Value, |weight, values| {
        values.copy_from_slice(&noise(&weight.name, values.len()))
    });
    (parameters, weights)
}

/// A GPU splits it in three if it has an odd number of rows.
pub fn table(vocabulary: usize, width: usize) -> impl Fn(&mut Layout) -> Weight {
    let most = if vocabulary % 2 == 1 { vocabulary / 3 + 4 } else { vocabulary + 4 };
    move |layout| layout.table_in_pieces("table", [vocabulary, width], most)
}

/// The weights as leaves of Burn's own autodiff on the CPU. A vector is one row.
pub struct Twins(HashMap<String, Tensor<2>>);

impl Twins {
    pub fn of(parameters: &Parameters) -> Self {
        let twin = |weight: &Weight| {
            let columns = *weight.shape.last().unwrap();
            let twin = matrix(&weight.name, [weight.count() / columns, columns], &Device::flex());
            (weight.name.to_string(), twin.autodiff().require_grad())
        };
        Self(parameters.weights().iter().map(twin).collect())
    }

    pub fn get(&self, weight: &Weight) -> Tensor<2> {
        self.0[&*weight.name].clone()
    }

    /// Backpropagates the sum of `plain`, and checks the gradients of `parameters` and `inputs`.
    pub fn assert_gradients(
        &self,
        plain: Tensor<2>,
        parameters: &Parameters,
        inputs: &[(Tensor<2>, Vec<f32>)],
    ) {
        let gradients = plain.sum().backward();
        for (twin, ours) in inputs {
            assert_close("input gradient", ours, &values(twin.grad(&gradients).unwrap()));
        }
        for weight in parameters.weights() {
            let ours = match weight.shape.len() {
                1 => values(weight.tensor::<1>(Quantity::Gradient)),
                _ => values(weight.tensor::<2>(Quantity::Gradient)),
            };
            let expected = self.get(weight).grad(&gradients).map_or(vec![0.0; ours.len()], values);
            assert_close(&weight.name, &ours, &expected);
        }
    }
}

pub fn leaves(shapes: &[[usize; 2]], device: &Device) -> Vec<Tensor<2>> {
    let leaf = |(index, &shape)| {
        matrix(&format!("input {index}"), shape, device).autodiff().require_grad()
    };
    shapes.iter().enumerate().map(leaf).collect()
}

/// Checks `fused` against `plain` on each device: the output, and every gradient.
pub fn compare<W>(
    shapes: &[[usize; 2]],
    lay_out: impl Fn(&mut Layout) -> W,
    fused: impl Fn(&W, &[Tensor<2>], &Device) -> Tensor<2>,
    plain: impl Fn(&W, &[Tensor<2>], &Twins) -> Tensor<2>,
) {
    for device in devices() {
        let (parameters, weights) = parameters(&device, &lay_out);
        let (inputs, twin_inputs, twins) =
            (leaves(shapes, &device), leaves(shapes, &Device::flex()), Twins::of(&parameters));
        let (ours, expected) =
            (fused(&weights, &inputs, &device), plain(&weights, &twin_inputs, &twins));
        assert_close(
            &format!("output on {device:?}"),
            &values(ours.clone()),
            &values(expected.clone()),
        );

        let weighted = |output: Tensor<2>| {
            let upstream = matrix("upstream", output.dims(), &output.device());
            output * upstream
        };
        let gradients = weighted(ours).backward();
        let ours = inputs.iter().map(|input| values(input.grad(&gradients).unwrap()));
        twins.assert_gradients(
            weighted(expected),
            &parameters,
            &twin_inputs.into_iter().zip(ours).collect::<Vec<_>>(),
        );
    }
}

pub fn dropout(rate: f64, rows: usize, device: &Device) -> Option<Dropout> {
    let keys: Vec<u32> = (0..rows as u32).map(|row| hash(3, row)).collect();
    (rate > 0.0).then(|| Dropout { rate, keys: token::ids(&keys, device), site: 2 })
}

/// What [`dropout`] multiplies a matrix by, from its definition.
pub fn dropout_mask(rate: f64, [rows, width]: [usize; 2]) -> Tensor<2> {
    let factor = |index: usize| {
        let draw = hash(hash(hash(3, (index / width) as u32), 2), (index % width) as u32);
        if f64::from(draw) / 2f64.powi(32) < rate { 0.0 } else { (1.0 / (1.0 - rate)) as f32 }
    };
    token::floats((0..rows * width).map(factor).collect(), [rows, width], &Device::flex())
}
