//! Lets CubeCL start on an adapter that cannot time its work, as some of Safari's and Firefox's cannot.

use js_sys::{Array, Function, Object, Proxy, Reflect};
use wasm_bindgen::prelude::*;

/// In a browser CubeCL refuses an adapter without this feature, though only its profiler uses it.
const TIMESTAMPS: &str = "timestamp-query";

/// Makes every adapter report timestamps. No device asks for them, and the page never profiles.
pub fn report_timestamps() -> Result<(), JsValue> {
    let class = Reflect::get(&js_sys::global(), &"GPUSupportedFeatures".into())?;
    let features = Reflect::get(&class, &"prototype".into())?;
    let apply = |has: Function, set: JsValue, given: Array| match given.get(0) == TIMESTAMPS {
        true => Ok(JsValue::TRUE),
        false => has.apply(&set, &given),
    };
    let apply = Closure::<dyn Fn(_, _, _) -> Result<JsValue, JsValue>>::new(apply).into_js_value();
    let handler = Object::new();
    Reflect::set(&handler, &"apply".into(), &apply)?;
    let has = Proxy::new(&Reflect::get(&features, &"has".into())?, &handler);
    Reflect::set(&features, &"has".into(), &has).map(drop)
}
