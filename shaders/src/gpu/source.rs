//! Puts a shader's source together from its WGSL files, its constants and its structs.

use burn::{
    backend::wgpu::{KernelSource, SourceTemplate},
    cubecl::prelude::KernelId,
};

/// A `#[repr(C)]` struct that WGSL reads. Declare one with `shader_struct!`.
pub trait ShaderStruct: bytemuck::NoUninit {
    const NAME: &'static str;
    /// Its fields in WGSL, each followed by a comma.
    const FIELDS: &'static str;
}

/// Declares a struct for Rust and for WGSL at once, so that their layouts cannot differ.
///
/// A field is a `u32`, an `f32`, or another such struct. In a uniform WGSL aligns a nested struct to
/// 16 bytes, so it must have four fields and come before the plain ones.
macro_rules! shader_struct {
    (
        $(#[$doc:meta])*
        $visibility:vis struct $name:ident {
            $($(#[$field_doc:meta])* $field:ident: $type:ident),+ $(,)?
        }
    ) => {
        $(#[$doc])*
        #[repr(C)]
        #[derive(Clone, Copy, Default, bytemuck::NoUninit)]
        $visibility struct $name { $($(#[$field_doc])* $field: $type),+ }

        impl crate::gpu::ShaderStruct for $name {
            const NAME: &'static str = stringify!($name);
            const FIELDS: &'static str =
                concat!($(stringify!($field), ": ", stringify!($type), ", "),+);
        }
    };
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
    pub(super) name: &'static str,
    text: &'static str,
    constants: Vec<(&'static str, usize)>,
    /// The name and the fields of each struct.
    structs: Vec<(&'static str, &'static str)>,
    /// The fields of `Params`, which a launch fills in.
    pub(super) params: &'static str,
    half: bool,
}

impl Shader {
    pub fn new(name: &'static str, text: &'static str) -> Self {
        Self { name, text, ..Self::default() }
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

    /// Makes the shader's type `Real` f16, and its constant `HALF` true.
    pub fn half(self, half: bool) -> Self {
        Self { half, ..self }
    }
}

impl KernelSource for Shader {
    fn source(&self) -> SourceTemplate {
        let precision = match self.half {
            true => "enable f16;\nalias Real = f16;\nconst HALF = true;\n",
            false => "alias Real = f32;\nconst HALF = false;\n",
        };
        let constants = self.constants.iter().map(|(name, n)| format!("const {name} = {n}u;\n"));
        let structs = self.structs.iter().map(|(name, it)| format!("struct {name} {{ {it}}}\n"));
        SourceTemplate::new(precision)
            .add_template(constants.chain(structs).collect::<String>())
            .add_template(format!("struct Params {{ {}first_group: u32 }}\n", self.params))
            .add_template(include_str!("common.wgsl"))
            .add_template(self.text)
    }

    /// The name stands for the text and the structs, which spares hashing them at each launch.
    fn id(&self) -> KernelId {
        KernelId::new::<Self>().info((self.name, self.constants.clone(), self.half))
    }

    fn lang(&self) -> &'static str {
        "wgsl"
    }
}
