//! Recordings as small files.

use std::{fs, path::Path};

use adapbridge_app_shared::recorded::FORMAT;
use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

/// The folder that the page's recordings are written to.
pub const RECORDED: &str = "public/recorded";

/// Writes an object with its format's version, and with four significant digits in each number.
pub fn write(name: &str, contents: &impl Serialize) -> Result<()> {
    let mut value = serde_json::to_value(contents)?;
    value["format"] = FORMAT.into();
    round(&mut value)?;
    Ok(fs::write(Path::new(RECORDED).join(name), value.to_string() + "\n")?)
}

pub fn round(value: &mut Value) -> Result<()> {
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(round)?,
        Value::Object(fields) => fields.values_mut().try_for_each(round)?,
        Value::Number(number) if number.is_f64() => {
            *number = format!("{:.3e}", number.as_f64().unwrap_or_default()).parse()?;
        }
        _ => {}
    }
    Ok(())
}
