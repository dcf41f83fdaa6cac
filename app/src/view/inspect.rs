use leptos::prelude::*;

#[component]
pub fn Inspect() -> impl IntoView {
    view! { <h1>"Inspect"</h1> }
}
