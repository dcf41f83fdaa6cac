//! Turns a lost GPU into an error at the next read.
//!
//! Left to itself, wgpu panics in whichever thread polls a lost device, and a read that was under
//! way then waits for ever. CubeCL also panics at an error such as running out of memory, in a thread
//! of its own that then goes on without that launch.

use std::{
    panic::{self, AssertUnwindSafe},
    pin::pin,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use burn::tensor::{ExecutionError, wgpu::wgpu};
use futures::{
    FutureExt,
    channel::oneshot,
    future::{self, Either, Shared},
};

use crate::error::DeviceError;

/// Records the first failure of one GPU.
pub struct Failure {
    reason: OnceLock<String>,
    /// Completes when the GPU fails, because `sender` is then dropped.
    failed: Shared<oneshot::Receiver<()>>,
    sender: Mutex<Option<oneshot::Sender<()>>>,
}

impl Default for Failure {
    fn default() -> Self {
        let (sender, receiver) = oneshot::channel();
        Self {
            reason: OnceLock::new(),
            failed: receiver.shared(),
            sender: Mutex::new(Some(sender)),
        }
    }
}

impl Failure {
    /// Marks the GPU as failed, and wakes every read that waits for it.
    pub fn raise(&self, reason: &str) {
        self.reason.get_or_init(|| reason.split_whitespace().collect::<Vec<_>>().join(" "));
        self.sender.lock().unwrap_or_else(PoisonError::into_inner).take();
    }

    /// The error that the GPU failed with, if it has.
    pub fn error(&self) -> Option<DeviceError> {
        self.reason.get().cloned().map(DeviceError::Lost)
    }

    /// Takes over the error callbacks of `device`, and hides the panics that follow its failure.
    pub fn watch(self: &Arc<Self>, device: &wgpu::Device) {
        let failure = self.clone();
        device.set_device_lost_callback(move |kind, message| match kind {
            wgpu::DeviceLostReason::Destroyed => failure.raise("it was shut down"),
            wgpu::DeviceLostReason::Unknown => failure.raise(&message),
        });
        let failure = self.clone();
        device.on_uncaptured_error(Arc::new(move |error| match error {
            wgpu::Error::OutOfMemory { .. } => {
                failure.raise("it is out of memory; free some, or take a smaller model or the CPU");
            }
            error => failure.raise(&error.to_string()),
        }));

        let (failure, report) = (self.clone(), panic::take_hook());
        panic::set_hook(Box::new(move |panic| {
            let file = panic.location().map_or("", |place| place.file());
            if !((file.contains("wgpu") || file.contains("cubecl")) && failure.error().is_some()) {
                report(panic);
            }
        }));
    }

    /// Awaits `read`, unless the GPU fails first.
    pub async fn interrupting<T>(
        &self,
        read: impl Future<Output = Result<T, ExecutionError>>,
    ) -> Result<T, DeviceError> {
        let read = pin!(AssertUnwindSafe(read).catch_unwind());
        // What a failed device returns is not to be trusted, so the error comes first.
        match (future::select(self.failed.clone(), read).await, self.error()) {
            (_, Some(error)) => Err(error),
            (Either::Right((Ok(result), _)), None) => Ok(result?),
            (Either::Right((Err(panic), _)), None) => panic::resume_unwind(panic),
            (Either::Left(_), None) => {
                unreachable!("a failure has its reason before it wakes a read")
            }
        }
    }

    /// Makes calls that panic on a lost GPU. A failure is left for the next read to report.
    pub fn guard<T>(&self, calls: impl FnOnce() -> T) {
        if let (Err(panic), None) = (panic::catch_unwind(AssertUnwindSafe(calls)), self.error()) {
            panic::resume_unwind(panic);
        }
    }
}
