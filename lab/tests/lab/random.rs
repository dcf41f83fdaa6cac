use adapbridge_lab::random::{Key, Purpose};

#[test]
fn draws_never_change_between_releases() {
    // From `lowbias32` written in Python.
    assert_eq!(Key::new(1, Purpose::Coin).with(7), Key(0xbd40_be94));
}

#[test]
fn a_uniform_draw_is_never_zero_or_one() {
    assert!(Key(0).uniform() > 0.0 && Key(u32::MAX).uniform() < 1.0);
    assert!(!Key(0).coin(0.0) && Key(u32::MAX).coin(1.0));
}

#[test]
fn neighbouring_seeds_purposes_and_positions_are_uniform_and_independent() {
    let key = Key::new(1, Purpose::Coin);
    let others = [(Key::new(2, Purpose::Coin), 0), (Key::new(1, Purpose::Dropout), 0), (key, 1)];
    for (other, offset) in others {
        let quarter = |key: Key| (key.uniform() * 4.0) as usize;
        let mut counts = [0.0; 16];
        for index in 0..16_000 {
            counts[4 * quarter(key.with(index)) + quarter(other.with(index + offset))] += 1.0;
        }
        let chi_squared: f64 = counts.iter().map(|n: &f64| (n - 1000.0).powi(2) / 1000.0).sum();
        // The 99.9th percentile for 15 degrees of freedom.
        assert!(chi_squared < 37.7, "{chi_squared}");
    }
}

#[test]
fn the_order_and_length_of_a_text_matter() {
    let key = Key::new(0, Purpose::Split);
    assert_ne!(key.with_text("ab"), key.with_text("ba"));
    assert_ne!(key.with_text("a"), key.with_text("a\0"));
}
