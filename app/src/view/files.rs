//! Dropping and picking files.

use std::rc::Rc;

use js_sys::Array;
use leptos::{ev, html, prelude::*, task::spawn_local};
use wasm_bindgen::{JsCast, JsValue};

use super::controls::{Alert, Task};
use crate::{
    browser::Picked,
    error::PageError,
    js::{self, Thrown},
};

/// A drop zone, with a button that does the same. With `folders`, a second one picks a folder.
/// If `on_files` fails, its error is shown in the zone.
#[component]
pub fn FileDrop<Done: Future<Output = Result<(), PageError>> + 'static>(
    label: &'static str,
    #[prop(optional)] accept: &'static str,
    #[prop(optional)] folders: bool,
    on_files: impl Fn(Vec<Picked>) -> Done + 'static,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let task = Task::default();
    let take = move |files| task.run(|| Box::pin(on_files(files)));
    zone(label, accept, folders, task, Rc::new(take), children)
}

type Take = Rc<dyn Fn(Vec<Picked>)>;

fn zone(
    label: &'static str,
    accept: &'static str,
    folders: bool,
    task: Task,
    take: Take,
    hint: Option<Children>,
) -> AnyView {
    let over = RwSignal::new(false);
    let pickers = (
        picker(label, accept, false, take.clone()),
        folders.then(|| picker("Choose a folder", "", true, take.clone())),
    );
    let drop = move |event: ev::DragEvent| {
        event.prevent_default();
        over.set(false);
        // The dropped files cannot be listed once the event is over.
        let (loose, items) =
            (listed(&js::get(&event, "dataTransfer.files")), js::get(&event, "dataTransfer.items"));
        let entry = |item: JsValue| js::call(&item, "webkitGetAsEntry", &[]).ok();
        let entries: Vec<JsValue> = Array::from(&items).iter().filter_map(entry).collect();
        let has_folder = entries.iter().any(|entry| js::get(entry, "isDirectory").is_truthy());
        let take = take.clone();
        spawn_local(async move {
            let files = if has_folder { walk(entries).await.unwrap_or(loose) } else { loose };
            if !files.is_empty() && !over.is_disposed() {
                take(files);
            }
        });
    };
    view! {
        <div
            class="drop"
            class:over=move || over.get()
            on:dragover=move |event| {
                event.prevent_default();
                over.set(true);
            }
            on:dragleave=move |_| over.set(false)
            on:drop=drop
        >
            {pickers}
            <span class="hint">{hint.map(|hint| hint())}</span>
            <span class="muted" aria-live="polite">{move || task.busy.get().then_some("Checking the files…")}</span>
            <Alert error=task.error />
        </div>
    }
    .into_any()
}

fn picker(label: &'static str, accept: &'static str, folder: bool, take: Take) -> AnyView {
    let input = NodeRef::<html::Input>::new();
    let chosen = move |event: ev::Event| {
        let files = listed(&js::get(&event, "target.files"));
        // Otherwise choosing the same file again, after mending it, would do nothing.
        js::set(&js::get(&event, "target"), "value", &"".into());
        if !files.is_empty() {
            take(files);
        }
    };
    view! {
        <button type="button" on:click=move |_| input.get_untracked().iter().for_each(|input| input.click())>{label}</button>
        <input node_ref=input type="file" hidden multiple accept=accept prop:webkitdirectory=folder on:change=chosen />
    }
    .into_any()
}

fn listed(list: &JsValue) -> Vec<Picked> {
    let picked = |file: JsValue| {
        let names = ["webkitRelativePath", "name"].map(|key| js::get(&file, key).as_string());
        let name = names.into_iter().flatten().find(|name| !name.is_empty())?;
        Some(Picked { name, blob: file.dyn_into().ok()? })
    };
    if list.is_object() {
        Array::from(list).iter().filter_map(picked).collect()
    } else {
        Vec::new()
    }
}

/// Lists every file in dropped files and folders.
async fn walk(mut entries: Vec<JsValue>) -> Thrown<Vec<Picked>> {
    let answer = async |object: &JsValue, method| {
        js::callback(|done, failed| _ = js::call(object, method, &[done, failed])).await
    };
    let mut files = Vec::new();
    while let Some(entry) = entries.pop() {
        if js::get(&entry, "isFile").is_truthy() {
            let path = js::get(&entry, "fullPath").as_string().unwrap_or_default();
            let blob = answer(&entry, "file").await?.dyn_into()?;
            files.push(Picked { name: path.trim_start_matches('/').into(), blob });
            continue;
        }
        // A reader gives a folder's entries some at a time.
        let reader = js::call(&entry, "createReader", &[])?;
        loop {
            let some = Array::from(&answer(&reader, "readEntries").await?);
            if some.length() == 0 {
                break;
            }
            entries.extend(some.iter());
        }
    }
    Ok(files)
}

/// Cancels a drag of files, and leaves one of text alone.
pub(super) fn refuse_stray(event: ev::Event) {
    let has_files =
        js::call(&js::get(&event, "dataTransfer.types"), "includes", &[&"Files".into()]);
    if has_files.is_ok_and(|has| has.is_truthy()) {
        event.prevent_default();
    }
}
