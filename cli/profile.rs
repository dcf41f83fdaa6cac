//! `train --profile`: the GPU's time in each kernel.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
};

use adapbridge_lab::table::Table;
use adapbridge_model::{Device, device};
use serde::Serialize;

/// What one kernel takes in a step, on average.
#[derive(Clone, Default, Serialize)]
pub struct KernelCost {
    kernel: String,
    dispatches: f64,
    seconds: f64,
    multiply_adds: f64,
}

/// The totals over the steps so far.
#[derive(Default)]
pub struct Profile {
    steps: Cell<u32>,
    kernels: RefCell<BTreeMap<String, KernelCost>>,
}

impl Profile {
    /// Times each dispatch that `step` makes.
    pub async fn time<T>(&self, device: &Device, step: impl Future<Output = T>) -> T {
        device::start_record(device, true);
        let result = step.await;
        let mut kernels = self.kernels.borrow_mut();
        for dispatch in device::end_record(device) {
            let total = kernels.entry(dispatch.kernel).or_default();
            total.dispatches += 1.0;
            total.seconds += dispatch.seconds.unwrap_or(f64::NAN);
            total.multiply_adds += dispatch.multiply_adds as f64;
        }
        self.steps.set(self.steps.get() + 1);
        result
    }

    /// The costliest kernel comes first.
    pub fn costs(&self) -> Vec<KernelCost> {
        let steps = f64::from(self.steps.get());
        let mean = |(kernel, total): (&String, &KernelCost)| KernelCost {
            kernel: kernel.clone(),
            dispatches: total.dispatches / steps,
            seconds: total.seconds / steps,
            multiply_adds: total.multiply_adds / steps,
        };
        let mut costs: Vec<_> = self.kernels.borrow().iter().map(mean).collect();
        costs.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        costs
    }

    pub fn table(&self) -> Table {
        let costs = self.costs();
        let all: f64 = costs.iter().map(|cost| cost.seconds).sum();
        let row = |KernelCost { kernel, dispatches, seconds, multiply_adds }| {
            let speed = 2.0 * multiply_adds / seconds / 1e9;
            vec![
                kernel,
                format!("{dispatches:.0}"),
                format!("{:.3}", 1e3 * seconds),
                format!("{:.1}", 100.0 * seconds / all),
                if multiply_adds > 0.0 { format!("{speed:.1}") } else { String::new() },
            ]
        };
        let rows: Vec<Vec<String>> = costs.into_iter().map(row).collect();
        Table::new(["kernel", "dispatches", "ms", "%", "GFLOP/s"], rows)
    }
}
