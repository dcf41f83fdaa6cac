//! Puts a shader's source together from its WGSL files, its constants and its structs.

use burn::{
    backend::wgpu::{KernelSource, SourceTemplate},
    cubecl::prelude::{ExecutionMode, KernelId},
};

use super::{THREADS, unroll::unroll};

/// Four integers, which an array in a uniform needs its elements to fill.
pub type Four = [u32; 4];

/// A `#[repr(C)]` struct that WGSL reads. Declare one with `shader_struct!`.
pub trait ShaderStruct: bytemuck::NoUninit {
    const NAME: &'static str;
    /// Its fields in WGSL, each followed by a comma.
    const FIELDS: &'static str;
}

/// Declares a struct for Rust and for WGSL at once, so that their layouts cannot differ.
///
/// A field is a `u32`, an `f32`, another such struct, or an array of those structs or of [`Four`]. In a
/// uniform WGSL aligns the last two to 16 bytes, so they must fill a multiple of that and come first.
macro_rules! shader_struct {
    (
        $(#[$doc:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_doc:meta])* $field:ident: $type:tt),+ $(,)?
        }
    ) => {
        $(#[$doc])*
        #[repr(C)]
        #[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
        $visibility struct $name { $($(#[$field_doc])* $field: $type),+ }

        impl crate::gpu::ShaderStruct for $name {
            const NAME: &'static str = stringify!($name);
            const FIELDS: &'static str =
                concat!($(stringify!($field), ": ", crate::gpu::shader_struct!(@wgsl $type), ", "),+);
        }
    };
    (@wgsl [$type:ident; $count:literal]) => { concat!("array<", stringify!($type), ", ", $count, ">") };
    (@wgsl $type:ident) => { stringify!($type) };
}
pub(crate) use shader_struct;

/// The shader made of the named files beside the calling one. The last holds `main`.
macro_rules! shader {
    ($($file:literal),+) => {
        crate::gpu::Shader::new(concat!(module_path!(), $("/", $file),+), concat!($(include_str!($file)),+))
    };
}
pub(crate) use shader;

/// WGSL text, and what is declared before it.
#[derive(Clone, Default)]
pub struct Shader {
    /// The module that launches it, and then its files.
    name: &'static str,
    label: Option<&'static str>,
    text: &'static str,
    constants: Vec<(&'static str, usize)>,
    /// The name and the fields of each struct.
    structs: Vec<(&'static str, &'static str)>,
    /// The fields of `Params`, which a launch fills in.
    pub(super) params: &'static str,
    pub(super) threads: usize,
    /// A software adapter takes long to compile loops that are unrolled, and gains nothing.
    pub(super) keeps_loops: bool,
    half: bool,
    fragment: Option<usize>,
}

impl Shader {
    pub fn new(name: &'static str, text: &'static str) -> Self {
        Self { name, text, threads: THREADS, ..Self::default() }
    }

    pub fn constant(mut self, name: &'static str, value: usize) -> Self {
        self.constants.push((name, value));
        self
    }

    /// Declares `S` in the shader, under its name in Rust.
    pub fn declaring<S: ShaderStruct>(mut self) -> Self {
        self.structs.push((S::NAME, S::FIELDS));
        self
    }

    /// Sets the shader's constant `THREADS`, which is the size of its workgroups.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Makes the shader's type `Real` f16, and its constant `HALF` true.
    pub fn half(self, half: bool) -> Self {
        Self { half, ..self }
    }

    /// Declares the types of the square matrices that tensor cores multiply, and their size `FRAGMENT`.
    pub fn with_fragments(self, size: usize) -> Self {
        Self { fragment: Some(size), ..self.constant("FRAGMENT", size) }
    }

    /// Names this use of a shader that has several.
    pub fn labelled(self, label: &'static str) -> Self {
        Self { label: Some(label), ..self }
    }

    /// Its operation's folder, and the file that holds `main`.
    fn path(&self) -> String {
        let folder = self.name.split("::").nth(1).unwrap_or_default();
        let file = self.name.rsplit('/').next().unwrap_or_default();
        format!("{folder}/{}", file.trim_end_matches(".wgsl"))
    }

    pub(super) fn label(&self) -> String {
        self.label.map_or_else(|| self.path(), String::from)
    }

    pub(super) fn file_name(&self) -> String {
        let constants: String = self.constants.iter().map(|(_, n)| format!("-{n}")).collect();
        let precision = if self.half { "-f16" } else { "" };
        format!("{}{constants}{precision}.wgsl", self.path().replace('/', "-"))
    }

    pub(super) fn text(&self) -> String {
        let mut text = self.fragment.map_or("", |_| "enable wgpu_cooperative_matrix;\n").to_owned();
        text += match self.half {
            true => "enable f16;\nalias Real = f16;\nconst HALF = true;\n",
            false => "alias Real = f32;\nconst HALF = false;\n",
        };
        if let Some(size) = self.fragment {
            for (name, of) in [("Left", "f16, A"), ("Right", "f16, B"), ("Sum", "f32, C")] {
                text += &format!("alias {name}Fragment = coop_mat{size}x{size}<{of}>;\n");
            }
        }
        for (name, value) in self.constants.iter().chain([&("THREADS", self.threads)]) {
            text += &format!("const {name} = {value}u;\n");
        }
        for (name, fields) in &self.structs {
            text += &format!("struct {name} {{ {fields}}}\n");
        }
        text += &format!("struct Params {{ {}first_group: u32 }}\n", self.params);
        text = text + include_str!("common.wgsl") + self.text;
        if self.keeps_loops { text } else { unroll(&text, &self.constants) }
    }
}

impl KernelSource for Shader {
    fn source(&self) -> SourceTemplate {
        SourceTemplate::new(self.text())
    }

    /// The name stands for the text and the structs, which spares hashing them at each launch. Every
    /// loop here ends, so none needs the counter that a checked shader's loops are given.
    fn id(&self) -> KernelId {
        let id = KernelId::new::<Self>().mode(ExecutionMode::Unchecked);
        id.info((self.name, self.constants.clone(), self.half))
    }

    fn lang(&self) -> &'static str {
        "wgsl"
    }
}
