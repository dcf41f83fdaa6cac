use adapbridge_lab::{
    experiment::{Clock, Decay, Training},
    schedule::{Time, accept_threshold, inverse_sigmoid, mix_probability},
};

use crate::fixtures::{assert_close, experiment};

#[test]
fn alpha_and_beta_follow_the_papers_curves() {
    for (epoch, alpha, beta) in [
        (0.0, 0.000332, 0.900033),
        (32.0, 0.166667, 0.916667),
        (40.0, 0.497641, 0.949764),
        (64.0, 0.991761, 0.999176),
    ] {
        let mix = mix_probability(epoch, 5.0, 32.0);
        assert_close(mix, alpha);
        assert_close(accept_threshold(mix, 0.9), beta);
    }
}

#[test]
fn the_inverse_sigmoid_halves_at_k_ln_k_and_never_overflows() {
    assert_close(inverse_sigmoid(20.0 * 20_f64.ln(), 20.0), 0.5);
    assert_eq!(inverse_sigmoid(1e6, 1.0), 0.0);
}

#[test]
fn start_and_stop_gate_the_sampler_without_shifting_the_clock() {
    let clock = Clock { span: 64.0, start: 0.25, stop: 0.75 };
    assert_eq!(clock.time(24, 100), None);
    assert_eq!(clock.time(25, 100), Some(Time { done: 0.25, epoch: 16.0 }));
    assert_eq!(clock.time(75, 100), None);
}

#[test]
fn the_learning_rate_warms_up_and_then_decays() {
    let rate = |decay, step| {
        Training { learning_rate: 2.0, warmup: 10, decay, ..experiment().training }.rate(step, 100)
    };
    assert_close(rate(Decay::Constant, 0), 0.2);
    assert_close(rate(Decay::Constant, 99), 2.0);
    assert_close(rate(Decay::Linear, 75), 0.5);
    assert_close(rate(Decay::InverseSqrt, 9), 2.0);
    assert_close(rate(Decay::InverseSqrt, 39), 1.0);
}
