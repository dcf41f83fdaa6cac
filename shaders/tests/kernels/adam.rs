use adapbridge_shaders::{Adam, Layout, Linear, Parameters, Precision::F32, Quantity, adam, dense};
use burn::tensor::{Device, Tensor};

use crate::rig::*;

fn flat(parameters: &Parameters, quantity: Quantity) -> Vec<f32> {
    let mut all = Vec::new();
    futures::executor::block_on(parameters.read(quantity, |_, values| all.extend(values))).unwrap();
    all
}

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
        parameters.load(Quantity::Value, |weight, values| {
            values.copy_from_slice(&noise(&weight.name, values.len()))
        });
        let flat =
            |quantity| Tensor::<1>::from_floats(&flat(&parameters, quantity)[..], &Device::flex());

        let mut expected = flat(Quantity::Value);
        let (mut first, mut second) = (expected.zeros_like(), expected.zeros_like());
        for update in 1..=3 {
            let x = matrix("x", [5, 8], &device).mul_scalar(update).autodiff().require_grad();
            layers.iter().fold(x, |x, layer| dense(&x, layer, F32)).backward();
            let gradient = flat(Quantity::Gradient);
            let norm = f64::from(values(gradient.clone().square().sum().sqrt())[0]);
            assert!(norm > clip);
            let gradient = gradient * if clip > 0.0 { clip / norm } else { 1.0 };
            first = first * beta1 + gradient.clone() * (1.0 - beta1);
            second = second * beta2 + gradient.square() * (1.0 - beta2);
            let unbiased =
                |moment: &Tensor<1>, beta: f64| moment.clone() / (1.0 - beta.powi(update));
            expected = expected
                - unbiased(&first, beta1) / (unbiased(&second, beta2).sqrt() + epsilon) * rate;

            adam(
                &parameters,
                &Adam { update: update as u64, rate, beta1, beta2, epsilon, clip, loss_scale: 1.0 },
            );
            assert_close("weights", &values(flat(Quantity::Value)), &values(expected.clone()));
            assert_close(
                "first moments",
                &values(flat(Quantity::FirstMoment)),
                &values(first.clone()),
            );
            assert!(values(flat(Quantity::Gradient)).iter().all(|&value| value == 0.0));
        }
    }
}

#[test]
fn a_non_finite_gradient_changes_no_weight_or_moment() {
    let faults = [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e30];
    for device in devices() {
        for (index, fault) in faults.into_iter().enumerate() {
            for clip in [0.0, 1.0] {
                let mut layout = Layout::with_chunk_capacity(&device, 20_000);
                let layer = Linear::new(&mut layout, "first", 8, 2000);
                Linear::new(&mut layout, "second", 2000, 4);
                let parameters = layout.finish();
                let kept = [Quantity::Value, Quantity::FirstMoment, Quantity::SecondMoment];
                for quantity in kept.into_iter().chain([Quantity::Gradient]) {
                    parameters.load(quantity, |weight, values| {
                        let noise = noise(&format!("{quantity:?} {}", weight.name), values.len());
                        values.iter_mut().zip(noise).for_each(|(value, it)| *value = it.abs());
                        // One value in one chunk, which must hold the other back too.
                        let faulty = &parameters.weights()[index % 4];
                        if quantity == Quantity::Gradient && weight.name == faulty.name {
                            values[1237 * index % values.len()] = fault;
                        }
                    });
                }
                let before = kept.map(|quantity| flat(&parameters, quantity));
                let settings = Adam {
                    update: 9,
                    rate: 0.01,
                    beta1: 0.9,
                    beta2: 0.98,
                    epsilon: 1e-8,
                    clip,
                    loss_scale: 1.0,
                };

                assert_eq!(integers(adam(&parameters, &settings)), [1], "{fault} on {device:?}");
                assert!(kept.map(|quantity| flat(&parameters, quantity)) == before);
                assert!(flat(&parameters, Quantity::Gradient).iter().all(|&value| value == 0.0));

                let x = matrix("x", [5, 8], &device).autodiff().require_grad();
                dense(&x, &layer, F32).backward();
                assert_eq!(integers(adam(&parameters, &settings)), [0]);
                let after = flat(&parameters, Quantity::Value);
                assert!(after != before[0] && after.iter().all(|value| value.is_finite()));
            }
        }
    }
}
