//! The page. It describes experiments and shows their events; workers do the training.

mod address;
mod browser;
mod checkpoints;
mod comparison;
mod corpus;
mod draft;
mod error;
mod estimate;
mod js;
mod kept;
mod lock;
mod model;
mod recordings;
mod run;
mod store;
mod view;
mod worker;

use leptos::{prelude::*, wasm_bindgen::JsCast};

fn main() {
    console_error_panic_hook::set_once();
    let page = document().get_element_by_id("page").expect("index.html has a #page");
    page.set_inner_html("");
    mount_to(page.unchecked_into(), view::Page).forget();
}
