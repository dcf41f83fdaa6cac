//! Launching hand-written WGSL through Burn's wgpu backend.
//!
//! A shader's storage bindings come in the order of its arguments, then its `Params` uniform, which
//! the launching Rust file declares. Sizes are parameters, never constants, so a new batch compiles
//! nothing. Shaders read floats four at a time, and such a vector of four is called a quad.

mod context;
mod failure;
#[cfg(not(target_family = "wasm"))]
mod profile;
// Only `profile` reads a shader's label and a launch's arithmetic.
#[cfg_attr(target_family = "wasm", expect(dead_code))]
mod source;
mod unroll;
#[cfg_attr(target_family = "wasm", expect(dead_code))]
mod work;

use std::sync::Arc;

use burn::{
    backend::{
        Cube, CubeDevice,
        wgpu::{CubeTensor, SourceKernel, into_contiguous},
    },
    cubecl::{
        CubeCount, CubeDim,
        client::Client,
        ir::{ElemType, FloatKind},
        server::{Handle, KernelArguments, MetadataBindingInfo},
    },
    tensor::{Bytes, DType, Device, Int, Tensor},
};

pub use context::{Context, TensorCores, is_gpu, read};
#[cfg(not(target_family = "wasm"))]
pub use profile::{Dispatched, Record, end_record, start_record};
pub use source::{Four, Shader, ShaderStruct};
pub(crate) use source::{shader, shader_struct};
pub use work::{Capacity, Groups};

/// The threads in a workgroup, unless a shader asks for another number.
pub const THREADS: usize = 64;
/// No launch leaves more of its bindings unused than this.
const SPARES: usize = 4;

/// A handle on one GPU, for allocating buffers and launching shaders.
pub struct Gpu {
    pub client: Client,
    pub device: CubeDevice,
    pub context: Arc<Context>,
}

pub fn primitive<const D: usize>(tensor: &Tensor<D>) -> CubeTensor {
    let tensor = tensor.clone().without_autodiff().try_into_primitive::<Cube>();
    into_contiguous(tensor.expect("a tensor on the GPU"))
}

impl Gpu {
    pub fn of<const D: usize>(tensor: &Tensor<D>) -> Self {
        let CubeTensor { client, device, .. } = primitive(tensor);
        Self { context: Context::of(&device), client, device }
    }

    pub fn on(device: &Device) -> Self {
        Self::of(&Tensor::<1>::empty([1], device))
    }

    pub fn has_f16(&self) -> bool {
        self.client.properties().supports_type(ElemType::Float(FloatKind::F16))
    }

    pub fn tensor_cores(&self) -> Option<TensorCores> {
        *self.context.tensor_cores.get()?
    }

    /// Overwrites all that `handle` holds.
    pub fn write(&self, handle: &Handle, values: Vec<f32>) {
        self.client.write(handle, Bytes::from_elems(values));
    }

    /// Gives back to the driver what CubeCL holds and does not use.
    #[cfg(not(target_family = "wasm"))]
    pub fn trim(&self) {
        // A failure is left for the next read to report.
        let _ = self.client.memory_cleanup();
    }

    pub fn floats<const D: usize>(&self, tensor: &Tensor<D>) -> Handle {
        primitive(tensor).handle
    }

    pub fn ids(&self, ids: &Tensor<1, Int>) -> Handle {
        let ids = ids.clone().cast(DType::I32).try_into_primitive::<Cube>();
        into_contiguous(ids.expect("ids on the GPU")).handle
    }

    pub fn upload<T: bytemuck::NoUninit>(&self, values: &[T]) -> Handle {
        self.client.create_from_slice(bytemuck::cast_slice(values))
    }

    /// Allocates `count` 32-bit values, and does not zero them.
    pub fn empty(&self, count: usize) -> Handle {
        self.client.empty(4 * count)
    }

    /// A buffer for a binding that this launch does not read, since no range may be bound twice.
    pub fn unused(&self) -> Handle {
        self.context.stream(|stream| {
            let spares = &mut stream.spares;
            spares.resize_with(SPARES, || self.empty(16));
            spares.rotate_left(1);
            spares[0].clone()
        })
    }

    pub fn tensor<const D: usize>(&self, handle: Handle, shape: [usize; D]) -> Tensor<D> {
        Tensor::from_primitive::<Cube>(self.wrap(handle, shape, DType::F32))
    }

    pub fn id_tensor(&self, handle: Handle, count: usize) -> Tensor<1, Int> {
        Tensor::from_primitive::<Cube>(self.wrap(handle, [count], DType::I32))
    }

    fn wrap<const D: usize>(&self, handle: Handle, shape: [usize; D], dtype: DType) -> CubeTensor {
        let (client, device) = (self.client.clone(), self.device.clone());
        CubeTensor::new_contiguous(client, device, shape.into(), handle, dtype)
    }

    /// Runs `groups`, numbered by `group_index` of `common.wgsl`, in as many dispatches and
    /// submissions as their work needs.
    pub fn launch<P: ShaderStruct>(
        &self,
        mut shader: Shader,
        groups: Groups,
        buffers: &[&Handle],
        params: P,
    ) {
        shader.params = P::FIELDS;
        shader.keeps_loops = self.context.is_software.get() == Some(&true);
        self.launch_bytes(&shader, groups, buffers, bytemuck::bytes_of(&params));
    }

    fn launch_bytes(&self, shader: &Shader, groups: Groups, buffers: &[&Handle], params: &[u8]) {
        let failure = &self.context.failure;
        let limit = self.context.capacity().submission;
        for dispatch in self.context.stream(|stream| stream.queue.plan(groups, limit)) {
            if dispatch.submit_first {
                failure.guard(|| self.client.flush());
            }
            // The next read reports the failure.
            if failure.error().is_some() {
                return;
            }
            let mut uniform = [params, &(dispatch.groups.start as u32).to_le_bytes()].concat();
            uniform.resize(uniform.len().next_multiple_of(16), 0);
            let count = dispatch.groups.len() as u32;
            let arguments = KernelArguments::new()
                .with_buffers(buffers.iter().map(|&handle| handle.clone().binding()).collect())
                .with_info(MetadataBindingInfo::custom(bytemuck::pod_collect_to_vec(&uniform)));
            // The shader's own `workgroup_size` counts; this one only labels the kernel.
            let kernel = SourceKernel::new(shader.clone(), CubeDim::new_1d(THREADS as u32));
            let run =
                || self.client.launch(Box::new(kernel), CubeCount::Static(count, 1, 1), arguments);
            #[cfg(not(target_family = "wasm"))]
            self.recording(shader, groups, dispatch.groups.len(), run);
            #[cfg(target_family = "wasm")]
            run();
        }
    }
}
