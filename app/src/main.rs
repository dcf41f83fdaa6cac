//! The page. It describes experiments and shows their events; workers do the training.

mod browser;
mod comparison;
mod error;
mod form;
mod link;
mod run;
mod view;
mod worker;

use leptos::{prelude::*, wasm_bindgen::JsCast};

fn main() {
    console_error_panic_hook::set_once();
    let main = document().query_selector("main").ok().flatten().expect("index.html has a <main>");
    main.set_inner_html("");
    mount_to(main.unchecked_into(), view::Page).forget();
}
