//! WGSL on a device where Burn compiles to SPIR-V or Metal, and so launches none.
//!
//! wgpu itself still does. A dispatch binds CubeCL's buffers and goes to the same queue in a
//! submission of its own, after all that CubeCL has waiting, which keeps the two in order.

use std::{
    collections::HashMap,
    sync::{LazyLock, Mutex, PoisonError},
};

use burn::{
    backend::wgpu::{AutoCompiler, KernelSource},
    cubecl::{client::Client, server::Handle, wgpu::WgpuServer},
    tensor::wgpu::{WgpuSetup, wgpu},
};

use super::Shader;
use crate::device::{SETUP, failure};

/// Room for any shader's `Params`.
const PARAMS_BYTES: u64 = 256;

struct Launcher {
    setup: &'static WgpuSetup,
    pipelines: HashMap<Shader, wgpu::ComputePipeline>,
    /// Written before each submission.
    params: wgpu::Buffer,
}

static LAUNCHER: LazyLock<Mutex<Launcher>> = LazyLock::new(|| {
    let setup = SETUP.get().expect("a GPU is opened through `device::open`");
    let params = setup.device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: PARAMS_BYTES,
        usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
        mapped_at_creation: false,
    });
    Mutex::new(Launcher { setup, pipelines: HashMap::new(), params })
});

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

pub fn dispatch(
    client: &Client,
    shader: &Shader,
    groups: usize,
    buffers: &[&Handle],
    words: &[u32],
) {
    let find = |&handle: &&Handle| client.get_resource::<WgpuServer<AutoCompiler>>(handle.clone());
    let resources: Vec<_> = match buffers.iter().map(find).collect() {
        Ok(resources) => resources,
        Err(error) => return failure::raise(error.to_string()),
    };
    failure::submit(client);

    let mut launcher = LAUNCHER.lock().unwrap_or_else(PoisonError::into_inner);
    let Launcher { setup: WgpuSetup { device, queue, .. }, pipelines, params } = &mut *launcher;
    let pipeline = pipelines.entry(shader.clone()).or_insert_with(|| compile(device, shader));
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
    pass.dispatch_workgroups(groups as u32, 1, 1);
    drop(pass);
    queue.write_buffer(params, 0, bytemuck::cast_slice(words));
    failure::guarded(|| {
        queue.submit([encoder.finish()]);
        // wgpu tells of a device that was shut down only when it is polled.
        device.poll(wgpu::PollType::Poll)
    });
}
