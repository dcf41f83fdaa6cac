//! A question before an action that would spoil someone's rating.

use leptos::{html, prelude::*};

use crate::view::controls::single_click;

/// Shows `question` while `asking` is true. The focus starts on Cancel, so a second press of a key
/// agrees to nothing.
pub fn ask(asking: RwSignal<bool>, question: String, yes: String, action: Callback<()>) -> AnyView {
    let shown = move || {
        let (cancel, yes) = (NodeRef::<html::Button>::new(), yes.clone());
        cancel.on_load(|button| _ = button.focus());
        let agree = single_click(move || {
            asking.set(false);
            action.run(());
        });
        view! {
            <div class="notice" role="alertdialog" aria-label=question.clone()>
                <p>{question.clone()}</p>
                <button class="small" on:click=agree>{yes}</button>
                <button class="small" node_ref=cancel on:click=move |_| asking.set(false)>"Cancel"</button>
            </div>
        }
    };
    (move || asking.get().then(&shown)).into_any()
}
