//! The GPUs that a scheduler gave this job. It says so in variables that Vulkan does not read.

use std::env;

use super::hidden::{AMD, AMD_VISIBLE, NVIDIA, NVIDIA_VISIBLE, names_none};

/// Each vendor's PCI id, and its variables. The first that is set counts.
const VARIABLES: [(u32, &[&str]); 3] =
    [(NVIDIA, NVIDIA_VISIBLE), (AMD, AMD_VISIBLE), (0x8086, &["ZE_AFFINITY_MASK"])];

/// Whether each card, given by its vendor and its UUID, is allotted. A vendor's cards are in the
/// order of their PCI addresses.
pub fn of_this_job(cards: &[(u32, &str)]) -> Vec<bool> {
    let mut allotted = vec![true; cards.len()];
    for (vendor, names) in VARIABLES {
        let Some(list) = names.iter().find_map(|name| env::var(name).ok()) else { continue };
        let own: Vec<_> = (0..cards.len()).filter(|&n| cards[n].0 == vendor).collect();
        let uuids: Vec<_> = own.iter().map(|&n| cards[n].1.to_owned()).collect();
        own.into_iter().zip(named(&list, &uuids)).for_each(|(n, named)| allotted[n] = named);
    }
    allotted
}

/// Which of the cards with these `uuids` a list of numbers and of the beginnings of UUIDs names.
fn named(list: &str, uuids: &[String]) -> Vec<bool> {
    if names_none(list) {
        return vec![false; uuids.len()];
    }
    let find = |name: &str| match name.parse::<usize>() {
        Ok(number) => (number < uuids.len()).then_some(number),
        Err(_) => uuids.iter().position(|it| name.starts_with("GPU-") && it.starts_with(name)),
    };
    let found: Vec<_> = list.split(',').map(|name| find(name.trim())).collect();
    // A container or a control group hides the other cards, and the list keeps the machine's numbers.
    let narrowed = found.contains(&None) && found.len() >= uuids.len();
    (0..uuids.len()).map(|card| narrowed || found.contains(&Some(card))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cards(list: &str, count: usize) -> Vec<usize> {
        let uuids: Vec<_> = (0..count).map(|n| format!("GPU-{n}abc-def")).collect();
        (0..count).filter(|&card| named(list, &uuids)[card]).collect()
    }

    #[test]
    fn a_list_names_cards_by_number_or_by_uuid() {
        assert_eq!(cards("3, 1", 4), [1, 3]);
        assert_eq!(cards("GPU-2abc,0", 4), [0, 2]);
        assert_eq!(cards("1,9", 4), [1]);
    }

    #[test]
    fn a_job_that_was_given_no_card_gets_none() {
        for list in ["", "-1", "NoDevFiles"] {
            assert!(cards(list, 1).is_empty());
        }
        assert!(cards("7", 4).is_empty());
    }

    #[test]
    fn cards_that_a_container_has_renumbered_are_all_taken() {
        assert_eq!(cards("2,3", 2), [0, 1]);
        assert_eq!(cards("1,2", 2), [0, 1]);
    }
}
