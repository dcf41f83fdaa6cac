use leptos::prelude::*;

#[component]
pub fn Learn() -> impl IntoView {
    view! { <h1>"Learn"</h1> }
}
