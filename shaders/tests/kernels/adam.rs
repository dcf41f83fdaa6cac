use adapbridge_shaders::{Adam, Layout, Linear, Plane, adam, dense};
use burn::tensor::{Device, Tensor};

use crate::rig::*;

#[test]
fn adam_with_clipping_matches_its_formula_across_chunks() {
    let (rate, beta1, beta2, epsilon) = (0.01, 0.9, 0.98, 1e-8);
    for (device, clip) in
        devices().into_iter().flat_map(|device| [(device.clone(), 0.0), (device, 3.0)])
    {
        let mut layout = Layout::with_chunk_capacity(&device, 20_000);
        let layers =
            [Linear::new(&mut layout, "up", 8, 2000), Linear::new(&mut layout, "down", 2000, 4)];
        let parameters = layout.finish();
        parameters.load(Plane::Value, |weight, values| {
            values.copy_from_slice(&noise(&weight.name, values.len()))
        });
        let flat = |plane| {
            let mut all: Vec<f32> = Vec::new();
            futures::executor::block_on(parameters.read(plane, |_, values| all.extend(values)))
                .unwrap();
            Tensor::<1>::from_floats(&all[..], &Device::flex())
        };

        let mut expected = flat(Plane::Value);
        let (mut first, mut second) = (expected.zeros_like(), expected.zeros_like());
        for update in 1..=3 {
            let x = matrix("x", [5, 8], &device).mul_scalar(update).autodiff().require_grad();
            dense(&x, &layers, None, None).backward();
            let gradient = flat(Plane::Gradient);
            let norm = f64::from(values(gradient.clone().square().sum().sqrt())[0]);
            assert!(norm > clip);
            let gradient = gradient * if clip > 0.0 { clip / norm } else { 1.0 };
            first = first * beta1 + gradient.clone() * (1.0 - beta1);
            second = second * beta2 + gradient.square() * (1.0 - beta2);
            let unbiased =
                |moment: &Tensor<1>, beta: f64| moment.clone() / (1.0 - beta.powi(update));
            expected = expected
                - unbiased(&first, beta1) / (unbiased(&second, beta2).sqrt() + epsilon) * rate;

            adam(&parameters, &Adam { update: update as u64, rate, beta1, beta2, epsilon, clip });
            assert_close("weights", &values(flat(Plane::Value)), &values(expected.clone()));
            assert_close(
                "first moments",
                &values(flat(Plane::FirstMoment)),
                &values(first.clone()),
            );
            assert!(values(flat(Plane::Gradient)).iter().all(|&value| value == 0.0));
        }
    }
}
