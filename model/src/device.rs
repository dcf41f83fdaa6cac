//! Choosing between a GPU and the CPU.

use adapbridge_lab::experiment::{DeviceChoice, DeviceReport};
pub use adapbridge_shaders::device::*;
use burn::tensor::Device;

/// Opens the device that `choice` asks for, and says which it is and why.
pub async fn open(choice: DeviceChoice) -> Result<(Device, DeviceReport), DeviceError> {
    let (adapter, asked) = (decide(choice).await?, choice != DeviceChoice::Auto);
    let open_gpu = async {
        let adapter = adapter?;
        let reason = if asked { "as asked" } else { "a real GPU adapter is present" }.into();
        let report = DeviceReport { gpu: true, name: format!("gpu ({})", adapter.name()), reason };
        Ok::<_, String>((adapter.open().await?, report))
    };
    match open_gpu.await {
        Err(reason) if asked && choice != DeviceChoice::Cpu => {
            Err(DeviceError::Unavailable(reason))
        }
        opened => Ok(opened.unwrap_or_else(|reason| (Device::flex(), DeviceReport::cpu(reason)))),
    }
}

/// Names what [`DeviceChoice::Auto`] would take, without opening it.
pub async fn auto_choice() -> Result<String, DeviceError> {
    Ok(match decide(DeviceChoice::Auto).await? {
        Ok(_) => DeviceChoice::Numbered(0).to_string(),
        Err(reason) => format!("cpu ({reason})"),
    })
}

/// The GPU that is present although [`DeviceChoice::Auto`] takes the CPU, if there is one.
pub async fn hidden_gpu() -> Option<HiddenGpu> {
    HiddenGpu::beside(choose(DeviceChoice::Auto).await.ok().as_ref().map(|adapter| &adapter.info))
}

/// Returns the adapter to open, or the reason why there is none.
async fn decide(choice: DeviceChoice) -> Result<Result<Adapter, String>, DeviceError> {
    if choice == DeviceChoice::Cpu {
        return Ok(Err("as asked".into()));
    }
    let (adapter, auto) = (choose(choice).await, choice == DeviceChoice::Auto);
    let found = adapter.as_ref().ok().map(|adapter| &adapter.info);
    // `gpu` takes any adapter that there is.
    let looks_further = auto || (choice == DeviceChoice::Gpu && found.is_none());
    match HiddenGpu::beside(found).filter(|_| looks_further) {
        // Such a machine was surely meant to use its GPU, and a run would take weeks without it.
        Some(hidden @ HiddenGpu::Nvidia) => Err(DeviceError::Hidden(hidden)),
        Some(hidden) if found.is_none() || adapter.as_ref().is_ok_and(is_software) => {
            Ok(Err(hidden.to_string()))
        }
        _ if auto && adapter.as_ref().is_ok_and(is_software) => {
            Ok(Err("the only GPU adapter is a software one, which is slower".into()))
        }
        _ => Ok(adapter),
    }
}

fn is_software(adapter: &Adapter) -> bool {
    adapter.kind() == Kind::Software
}

/// Finds the adapter that `choice` gives the number of, and otherwise the first.
#[cfg(not(target_family = "wasm"))]
pub async fn choose(choice: DeviceChoice) -> Result<Adapter, String> {
    let all = adapters().await;
    let wanted = if let DeviceChoice::Numbered(number) = choice { number } else { 0 };
    let allotted = all.iter().filter(|adapter| adapter.number.is_some()).count();
    let withheld = allotted < all.len();
    match all.into_iter().find(|adapter| adapter.number == Some(wanted)) {
        Some(it) if withheld && it.kind() == Kind::Software && choice == DeviceChoice::Auto => {
            Err("no GPU is allotted to this job".into())
        }
        Some(adapter) => Ok(adapter),
        None if allotted > 0 => Err(format!(
            "there is no {choice}; the last that `adapbridge devices` lists is gpu:{}",
            allotted - 1
        )),
        None if withheld => Err("no GPU is allotted to this job".into()),
        None => Err(NO_ADAPTER.into()),
    }
}

/// A browser offers only one adapter.
#[cfg(target_family = "wasm")]
pub async fn choose(_: DeviceChoice) -> Result<Adapter, String> {
    browser_adapter().await
}
