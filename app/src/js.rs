//! Calls to the browser by name, which fail softly where a browser or frame lacks or refuses them.

use js_sys::{Array, Function, Object, Promise, Reflect};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;

pub type Thrown<T> = Result<T, JsValue>;

/// Reads a dotted path. It gives `undefined` where anything along it is missing or forbidden.
pub fn get(object: &JsValue, path: &str) -> JsValue {
    let step = |object, key: &str| Reflect::get(&object, &key.into()).unwrap_or_default();
    path.split('.').fold(object.clone(), step)
}

pub fn global(path: &str) -> JsValue {
    get(&js_sys::global(), path)
}

pub fn set(object: &JsValue, key: &str, value: &JsValue) {
    _ = Reflect::set(object, &key.into(), value);
}

pub fn object(key: &str, value: &JsValue) -> JsValue {
    let object = Object::new();
    set(&object, key, value);
    object.into()
}

pub fn call(object: &JsValue, method: &str, arguments: &[&JsValue]) -> Thrown<JsValue> {
    let method = get(object, method).dyn_into::<Function>();
    let method = method.map_err(|_| JsValue::from("this browser or frame does not offer it"))?;
    method.apply(object, &arguments.iter().collect::<Array>())
}

/// Calls a method that returns a promise.
pub async fn ask(object: &JsValue, method: &str, arguments: &[&JsValue]) -> Thrown<JsValue> {
    JsFuture::from(Promise::resolve(&call(object, method, arguments)?)).await
}

/// Waits for a function that takes two callbacks, the first for success and the second for failure.
pub async fn callback(mut begin: impl FnMut(&JsValue, &JsValue)) -> Thrown<JsValue> {
    JsFuture::from(Promise::new(&mut |done, failed| begin(&done, &failed))).await
}

pub fn describe(thrown: &JsValue) -> String {
    let texts = [get(thrown, "message"), get(thrown, "name"), thrown.clone()];
    let mut texts = texts.into_iter().filter_map(|text| text.as_string());
    texts.find(|text| !text.is_empty()).unwrap_or_else(|| "no reason was given".into())
}
