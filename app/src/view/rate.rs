use leptos::prelude::*;

#[component]
pub fn Rate() -> impl IntoView {
    view! { <h1>"Rate"</h1> }
}
