//! Views whose code is fetched when they are first shown. `scripts/split-page` cuts it out.

use futures::future::LocalBoxFuture;
use leptos::{prelude::*, task::spawn_local};

use super::controls::Alert;
use crate::error::PageError;

/// `lazy!(name(local: Type) => view)` shows `view`, which can use the locals that it lists. All
/// code that only it needs goes to a file called `name`.
macro_rules! lazy {
    ($name:ident($($local:ident: $kind:ty),*) => $view:expr) => {{
        #[leptos::wasm_split::wasm_split($name, wasm_split_path = leptos::wasm_split, fallible)]
        fn $name() -> Result<fn($($kind),*) -> AnyView, $crate::error::PageError> {
            Ok(|$($local),*| $view.into_any())
        }
        $crate::view::lazy::show(Box::pin(async move {
            let view = $name().await?;
            Ok(Box::new(move || view($($local),*)) as _)
        }))
    }};
}
pub(crate) use lazy;

type Loaded = Result<Box<dyn Fn() -> AnyView + Send + Sync>, PageError>;

pub fn show(loading: LocalBoxFuture<'static, Loaded>) -> AnyView {
    let loaded = RwSignal::new(None::<Loaded>);
    spawn_local(async move { _ = loaded.try_set(Some(loading.await)) });
    let shown = move || match &*loaded.read() {
        None => view! { <p class="notes waiting">"Loading…"</p> }.into_any(),
        Some(Ok(view)) => untrack(view),
        Some(Err(error)) => view! { <Alert error=Some(error.clone()) /> }.into_any(),
    };
    shown.into_any()
}
