//! Opening an adapter for Burn, and giving it up again.

use burn::tensor::{
    Device,
    wgpu::{WgpuSetup, wgpu},
};
use futures::lock::Mutex;

use super::{Adapter, Kind, capacity};
use crate::gpu::Context;

/// CubeCL submits after this many launches. Each uploads its parameters, and once 64 uploads are
/// waiting CubeCL stops until the GPU is idle. This leaves room for a pass's other uploads.
const LAUNCHES_IN_A_SUBMISSION: usize = 48;

/// The adapter that this process uses, by its number.
static OPENED: Mutex<Option<(Option<usize>, Device)>> = Mutex::new(None);

impl Adapter {
    /// Opens the adapter, or says why it cannot be used. A process uses one adapter, and opening
    /// that again gives the same device.
    pub async fn open(&self) -> Result<Device, String> {
        self.open_within(self.handle.limits()).await
    }

    /// Like [`Self::open`], but wgpu refuses whatever is beyond `limits`.
    pub async fn open_within(&self, limits: wgpu::Limits) -> Result<Device, String> {
        let mut opened = OPENED.lock().await;
        match &*opened {
            Some((number, _)) if *number != self.number => {
                Err("this process already uses another adapter".into())
            }
            Some((_, device)) => match Context::on(device).and_then(|it| it.failure.error()) {
                Some(error) => Err(error.to_string()),
                None => Ok(device.clone()),
            },
            None => Ok(opened.insert((self.number, self.start(limits).await?)).1.clone()),
        }
    }

    async fn start(&self, required_limits: wgpu::Limits) -> Result<Device, String> {
        // Burn's own kernels use whatever the adapter has, so the device gets all that is stable.
        let unwanted =
            wgpu::Features::all_experimental_mask() | wgpu::Features::MAPPABLE_PRIMARY_BUFFERS;
        let mut descriptor = wgpu::DeviceDescriptor {
            required_features: self.handle.features() - unwanted,
            required_limits,
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        // The page times no kernel, and its worker tells CubeCL of this feature whether or not it is there.
        if cfg!(target_family = "wasm") {
            descriptor.required_features.remove(wgpu::Features::TIMESTAMP_QUERY);
        }
        let tensor_cores = super::half::tensor_cores(self);
        if tensor_cores.is_some() {
            descriptor.required_features |= wgpu::Features::EXPERIMENTAL_COOPERATIVE_MATRIX;
            // Their kernel takes more workgroup memory than WebGPU promises.
            descriptor.required_limits.max_compute_workgroup_storage_size =
                self.handle.limits().max_compute_workgroup_storage_size;
            // SAFETY: this accepts that wgpu's cooperative matrices may have faults. Only mixed precision uses them.
            descriptor.experimental_features = unsafe { wgpu::ExperimentalFeatures::enabled() };
        }
        let (device, queue) =
            self.handle.request_device(&descriptor).await.map_err(|it| it.to_string())?;
        let (instance, adapter) = (self.instance.clone(), self.handle.clone());
        let setup = WgpuSetup { instance, adapter, device, queue, backend: self.info.backend };
        let options = Device::wgpu_options().tasks_max(LAUNCHES_IN_A_SUBMISSION);
        let device = options.setup(setup.clone()).init().map_err(|it| it.to_string())?;

        let context = Context::on(&device).expect("wgpu's devices are GPUs");
        context.attach(setup);
        context.is_software.get_or_init(|| self.kind() == Kind::Software);
        context.tensor_cores.get_or_init(|| tensor_cores);
        let capacity =
            capacity::measure(&device, self.kind()).await.map_err(|it| it.to_string())?;
        context.capacity.get_or_init(|| capacity);
        Ok(device)
    }
}

/// Frees all the memory of the open GPU, if there is one. Whatever is still on it is lost.
///
/// In a browser nothing else frees a buffer before JavaScript's garbage collector does, and that
/// does not see how full the GPU is.
pub async fn close() {
    let context = OPENED.lock().await.take().and_then(|(_, device)| Context::on(&device));
    if let Some(setup) = context.as_ref().and_then(|context| context.setup.get()) {
        setup.device.destroy();
    }
}
