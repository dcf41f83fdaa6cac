//! WGSL on a device where Burn compiles to SPIR-V or Metal, and so launches none.
//!
//! wgpu itself still does. A dispatch binds CubeCL's buffers and goes to the same queue in a
//! submission of its own, after all that CubeCL has waiting, which keeps the two in order.

use std::{
    collections::HashMap,
    sync::{Mutex, PoisonError},
};

use burn::{
    backend::wgpu::{AutoCompiler, KernelSource},
    cubecl::{client::Client, prelude::KernelId, server::Handle, wgpu::WgpuServer},
    tensor::wgpu::{WgpuSetup, wgpu},
};

use super::{failure::Failure, source::Shader};

/// No shader's `Params` is larger than this.
const PARAMS_BYTES: u64 = 256;

pub struct Launcher {
    setup: WgpuSetup,
    /// A dispatch holds this lock until it has submitted, which also guards `params`.
    pipelines: Mutex<HashMap<KernelId, wgpu::ComputePipeline>>,
    /// The uniform buffer, which is written before each submission.
    params: wgpu::Buffer,
}

fn compile(device: &wgpu::Device, shader: &Shader) -> wgpu::ComputePipeline {
    let source = wgpu::ShaderSource::Wgsl(shader.source().complete().into());
    let descriptor = wgpu::ShaderModuleDescriptor { label: Some(shader.name), source };
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some(shader.name),
        layout: None,
        module: &device.create_shader_module(descriptor),
        entry_point: Some("main"),
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        },
        cache: None,
    })
}

impl Launcher {
    pub fn new(setup: &WgpuSetup) -> Self {
        let params = setup.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: PARAMS_BYTES,
            usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        Self { setup: setup.clone(), pipelines: Mutex::default(), params }
    }

    pub fn dispatch(
        &self,
        client: &Client,
        failure: &Failure,
        shader: &Shader,
        groups: u32,
        buffers: &[&Handle],
        uniform: &[u8],
    ) {
        let find =
            |&handle: &&Handle| client.get_resource::<WgpuServer<AutoCompiler>>(handle.clone());
        let resources: Vec<_> = match buffers.iter().map(find).collect() {
            Ok(resources) => resources,
            Err(error) => return failure.raise(&error.to_string()),
        };
        failure.guard(|| client.flush());

        let Self { setup: WgpuSetup { device, queue, .. }, pipelines, params } = self;
        let mut pipelines = pipelines.lock().unwrap_or_else(PoisonError::into_inner);
        let pipeline = pipelines.entry(shader.id()).or_insert_with(|| compile(device, shader));
        let bound = resources.iter().map(|it| it.resource().as_wgpu_bind_resource());
        let entries: Vec<_> = (bound.chain([params.as_entire_binding()]).zip(0..))
            .map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        let layout = &pipeline.get_bind_group_layout(0);
        let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        });

        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &bindings, &[]);
        pass.dispatch_workgroups(groups, 1, 1);
        drop(pass);
        queue.write_buffer(params, 0, uniform);
        failure.guard(|| {
            queue.submit([encoder.finish()]);
            // wgpu tells of a device that was shut down only when it is polled.
            device.poll(wgpu::PollType::Poll)
        });
    }
}
