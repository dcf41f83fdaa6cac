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

use burn::{
    cubecl::client::Client,
    tensor::{Device, ExecutionError, wgpu::wgpu},
};
use futures::{
    FutureExt,
    channel::oneshot,
    future::{self, Either, Shared},
};

use super::{DeviceError, is_gpu};

/// Why the GPU failed, once it has.
static REASON: OnceLock<String> = OnceLock::new();
/// Ends when there is a reason.
static ALARM: OnceLock<Shared<oneshot::Receiver<()>>> = OnceLock::new();
static SENDER: Mutex<Option<oneshot::Sender<()>>> = Mutex::new(None);

pub(crate) fn raise(reason: String) {
    REASON.get_or_init(|| reason.split_whitespace().collect::<Vec<_>>().join(" "));
    // Dropping the sender wakes every read.
    SENDER.lock().unwrap_or_else(PoisonError::into_inner).take();
}

pub(crate) fn happened() -> Option<DeviceError> {
    REASON.get().cloned().map(DeviceError::Lost)
}

/// Takes over the callbacks of the process's one GPU.
pub(super) fn watch(device: &wgpu::Device) {
    ALARM.get_or_init(|| {
        let (sender, receiver) = oneshot::channel();
        *SENDER.lock().unwrap_or_else(PoisonError::into_inner) = Some(sender);
        receiver.shared()
    });
    device.set_device_lost_callback(|kind, message| match kind {
        wgpu::DeviceLostReason::Destroyed => raise("it was shut down".into()),
        wgpu::DeviceLostReason::Unknown => raise(message),
    });
    device.on_uncaptured_error(Arc::new(|error| match error {
        wgpu::Error::OutOfMemory { .. } => {
            raise("it is out of memory; free some, or take a smaller model or the CPU".into());
        }
        error => raise(error.to_string()),
    }));

    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let file = panic.location().map_or("", |place| place.file());
        if !((file.contains("wgpu") || file.contains("cubecl")) && REASON.get().is_some()) {
            report(panic);
        }
    }));
}

/// Awaits a read from `device`. Every read goes through here, or a lost GPU could hang it.
pub async fn read<T>(
    device: &Device,
    read: impl Future<Output = Result<T, ExecutionError>>,
) -> Result<T, DeviceError> {
    let Some(alarm) = ALARM.get().filter(|_| is_gpu(device)) else { return Ok(read.await?) };
    let read = pin!(AssertUnwindSafe(read).catch_unwind());
    // What a failed device returns is not to be trusted.
    match (future::select(alarm.clone(), read).await, happened()) {
        (_, Some(error)) => Err(error),
        (Either::Right((Ok(result), _)), None) => Ok(result?),
        (Either::Right((Err(panic), _)), None) => panic::resume_unwind(panic),
        (Either::Left(_), None) => Err(DeviceError::Lost("it was dropped".into())),
    }
}

/// Submits the launches that are waiting.
pub(crate) fn submit(client: &Client) {
    guarded(|| client.flush());
}

/// Makes calls that panic on a lost GPU. A failure is left for the next read to report.
pub(crate) fn guarded<T>(calls: impl FnOnce() -> T) {
    if let (Err(panic), None) = (panic::catch_unwind(AssertUnwindSafe(calls)), happened()) {
        panic::resume_unwind(panic);
    }
}
