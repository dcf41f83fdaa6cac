//! A record of dispatches, from which their number, size and time are reported.

use burn::tensor::Device;

use super::{Context, Gpu, source::Shader, work::Groups};

/// One dispatch of one of our kernels.
pub struct Dispatched {
    /// The operation and its shader, as in `attention/forward`.
    pub kernel: String,
    pub workgroups: usize,
    /// The threads in each workgroup.
    pub threads: usize,
    /// The multiply-adds of a matrix product or of attention, without padding. Other kernels count none.
    pub multiply_adds: u64,
    /// Its time on the GPU, if the record was timed.
    pub seconds: Option<f64>,
    shader: Shader,
}

impl Dispatched {
    /// A file name that tells this shader from its other variants, and the WGSL that a real GPU is given.
    pub fn source(&self) -> (String, String) {
        let mut shader = self.shader.clone();
        shader.keeps_loops = false;
        (shader.file_name(), shader.text())
    }
}

/// The dispatches so far.
pub struct Record {
    is_timed: bool,
    dispatches: Vec<Dispatched>,
}

/// Starts to record the dispatches on `device`. Timing waits for each of them, so it slows a run.
pub fn start_record(device: &Device, is_timed: bool) {
    if let Some(context) = Context::on(device) {
        *context.record() = Some(Record { is_timed, dispatches: Vec::new() });
    }
}

/// Returns the dispatches since [`start_record`].
pub fn end_record(device: &Device) -> Vec<Dispatched> {
    let record = Context::on(device).and_then(|context| context.record().take());
    record.map_or(Vec::new(), |record| record.dispatches)
}

impl Gpu {
    /// Calls `dispatch`, which runs `workgroups` of `groups`, and notes that if a record is kept.
    pub(super) fn recording(
        &self,
        shader: &Shader,
        groups: Groups,
        workgroups: usize,
        dispatch: impl FnOnce(),
    ) {
        let mut record = self.context.record();
        let Some(record) = &mut *record else { return dispatch() };
        let window = record.is_timed.then(|| self.client.profile_start().ok()).flatten();
        dispatch();
        let duration = window.and_then(|window| self.client.profile_end(window).ok());
        let ticks = duration.and_then(|it| burn::cubecl::future::block_on(it.resolve()));
        record.dispatches.push(Dispatched {
            kernel: shader.label(),
            workgroups,
            threads: shader.threads,
            multiply_adds: groups.arithmetic_of(workgroups),
            seconds: ticks.map(|ticks| ticks.duration().as_secs_f64()),
            shader: shader.clone(),
        });
    }
}
