//! The device that a user asks for. It is no part of an experiment, which runs alike on each.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DeviceChoice {
    /// A real GPU if there is one, and otherwise the CPU.
    #[default]
    Auto,
    Cpu,
    /// Any wgpu adapter, even a software one.
    Gpu,
    /// The adapter of this number in the list of `adapbridge devices`.
    Numbered(usize),
}

impl fmt::Display for DeviceChoice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => out.write_str("auto"),
            Self::Cpu => out.write_str("cpu"),
            Self::Gpu => out.write_str("gpu"),
            Self::Numbered(number) => write!(out, "gpu:{number}"),
        }
    }
}

impl FromStr for DeviceChoice {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let numbered = || name.strip_prefix("gpu:")?.parse().ok().map(Self::Numbered);
        let named =
            [Self::Auto, Self::Cpu, Self::Gpu].into_iter().find(|it| it.to_string() == name);
        named.or_else(numbered).ok_or("expected auto, cpu, gpu, or gpu:N from `adapbridge devices`")
    }
}

/// The device that was taken, and why.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DeviceReport {
    pub gpu: bool,
    /// `cpu`, or `gpu` and the adapter's name.
    pub name: String,
    pub reason: String,
}

impl DeviceReport {
    pub fn cpu(reason: String) -> Self {
        Self { gpu: false, name: "cpu".into(), reason }
    }
}
