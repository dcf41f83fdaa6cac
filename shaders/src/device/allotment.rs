//! The GPUs that a scheduler gave this job. It says so in variables that Vulkan does not read.

use std::{env, fs};

use burn::tensor::wgpu::wgpu::AdapterInfo;

use super::nvidia;

/// Each vendor's PCI id, and its variables. The first that is set counts.
const VARIABLES: [(u32, &[&str]); 3] = [
    (nvidia::VENDOR, &[nvidia::VISIBLE]),
    (0x1002, &["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"]),
    (0x8086, &["ZE_AFFINITY_MASK"]),
];

/// Whether each adapter is allotted. A vendor's adapters are in the order of their PCI addresses.
pub fn of_this_job(adapters: &[&AdapterInfo]) -> Vec<bool> {
    let mut allotted = vec![true; adapters.len()];
    for (vendor, names) in VARIABLES {
        let Some(list) = names.iter().find_map(|name| env::var(name).ok()) else { continue };
        let own: Vec<_> = (0..adapters.len()).filter(|&n| adapters[n].vendor == vendor).collect();
        let facts: Vec<_> = own.iter().map(|&n| facts(&adapters[n].device_pci_bus_id)).collect();
        own.into_iter().zip(named(&list, &facts)).for_each(|(n, named)| allotted[n] = named);
    }
    allotted
}

/// What NVIDIA's driver says of a card, with its UUID.
fn facts(address: &str) -> String {
    fs::read_to_string(format!("/proc/driver/nvidia/gpus/{address}/information"))
        .unwrap_or_default()
}

/// Which of the cards with these `facts` a list of numbers and UUIDs names.
fn named(list: &str, facts: &[String]) -> Vec<bool> {
    if nvidia::names_none(list) {
        return vec![false; facts.len()];
    }
    let find = |name: &str| match name.parse::<usize>() {
        Ok(number) => (number < facts.len()).then_some(number),
        Err(_) => facts.iter().position(|it| name.starts_with("GPU-") && it.contains(name)),
    };
    let found: Vec<_> = list.split(',').map(|name| find(name.trim())).collect();
    // A container or a control group hides the other cards, and the list keeps the machine's numbers.
    let narrowed = found.contains(&None) && found.len() >= facts.len();
    (0..facts.len()).map(|card| narrowed || found.contains(&Some(card))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cards(list: &str, count: usize) -> Vec<usize> {
        let facts: Vec<_> = (0..count).map(|n| format!("GPU UUID: \t GPU-{n}abc-def\n")).collect();
        (0..count).filter(|&card| named(list, &facts)[card]).collect()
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
