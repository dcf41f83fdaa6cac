//! The buttons that drive the comparison, and errors with their remedies.

use leptos::{prelude::*, task::spawn_local};

use super::parts::Part;
use crate::{
    comparison::{Comparison, Phase},
    error::PageError,
};

/// The first button starts the `query`, or with `form` what Compare's form holds, or else the
/// comparison on screen again. With a `query`, any other comparison counts as not started.
#[component]
pub fn Controls(
    #[prop(optional, into)] query: Option<Signal<String>>,
    #[prop(optional)] form: bool,
    #[prop(default = "Train")] label: &'static str,
) -> impl IntoView {
    let comparison = Comparison::get();
    let ours = Memo::new(move |_| match query {
        Some(query) => comparison.is(&query.get()),
        None => !form || !comparison.is_in_background() || comparison.is_preparing(),
    });
    let status = move || match (ours.get(), comparison.phase.get()) {
        (true, _) => comparison.status(),
        (false, Phase::Running) => {
            format!(
                "Another setup is training: {}. Starting this one pauses it.",
                comparison.title()
            )
        }
        (false, _) => "Not started.".into(),
    };
    let phase = Memo::new(move |_| if ours.get() { comparison.phase.get() } else { Phase::Idle });
    let busy = move || matches!(phase.get(), Phase::Starting | Phase::Running);
    let stopped = move || !matches!(phase.get(), Phase::Running | Phase::Paused);
    let paused = move || phase.get() == Phase::Paused;
    let start = move |_| match query {
        Some(query) => comparison.start(&query.get_untracked()),
        None if form => comparison.start_form(),
        None => comparison.start_again(),
    };
    view! {
        <div class="row controls">
            <button type="button" class:primary=move || !paused() disabled=busy on:click=start>{label}</button>
            <button
                type="button"
                class="pause"
                class:primary=paused
                disabled=stopped
                on:click=move |_| if untrack(paused) { comparison.resume() } else { comparison.pause() }
            >
                {move || if paused() { "Resume" } else { "Pause" }}
            </button>
            <Part name="one-step">
                <button type="button" disabled=stopped on:click=move |_| comparison.step()>"One step"</button>
            </Part>
            <button type="button" disabled=move || phase.get() == Phase::Idle on:click=move |_| comparison.reset()>
                "Reset"
            </button>
            // A screen reader would otherwise announce every step.
            <p role="status" aria-live=move || if phase.get() == Phase::Running { "off" } else { "polite" }>
                {status}
            </p>
        </div>
        <progress aria-label="Progress" value=move || if ours.get() { comparison.share_done() } else { 0.0 } />
        <Problem />
    }
}

/// Shows whatever has gone wrong with the comparison.
#[component]
pub fn Problem() -> impl IntoView {
    let comparison = Comparison::get();
    let diverged = Memo::new(move |_| {
        let runs = comparison.runs.read();
        let failures = runs.iter().filter_map(|run| match &run.end {
            Some(crate::run::End::Failed(error)) => Some(format!("{}: {error}", run.label(&runs))),
            _ => None,
        });
        let failures: Vec<String> = failures.collect();
        let others =
            if failures.len() < runs.len() { ". The other runs are not affected" } else { "" };
        failures.first().map(|first| match failures.len() {
            1 => PageError::Diverged(format!("{first}{others}")),
            count => PageError::Diverged(format!("{count} runs diverged. {first}{others}")),
        })
    });
    view! {
        <Alert error=comparison.error />
        <Alert error=diverged />
        <Alert error=comparison.save_error />
    }
}

#[component]
pub fn Alert(#[prop(into)] error: Signal<Option<PageError>>) -> impl IntoView {
    let (comparison, error) = (Comparison::get(), Memo::new(move |_| error.get()));
    let button = move |(label, action): Remedy| {
        view! { <button type="button" class="small" on:click=move |_| action(comparison)>{label}</button> }
    };
    move || {
        let error = error.get()?;
        let (advice, remedies) = advice_on(
            &error,
            comparison.phase.get() == Phase::Paused,
            comparison.id.read().is_some(),
        );
        Some(view! {
            <div class="error" role="alert">
                <p><strong>"Error: "</strong>{format!("{error}.{advice}")}</p>
                {remedies.iter().copied().map(button).collect_view()}
            </div>
        })
    }
}

type Remedy = (&'static str, fn(Comparison));

const RELOAD: Remedy = ("Reload the page", |_| _ = location().reload());
const USE_CPU: Remedy = ("Continue on the CPU", Comparison::resume_on_cpu);
const TAKE_OVER: Remedy = ("Continue here", Comparison::take_over);
const DOWNLOAD: Remedy = ("Download the runs", |comparison| {
    spawn_local(async move {
        let saved = comparison.download_runs(None).await;
        saved.unwrap_or_else(|error| comparison.report(error));
    });
});
const SHRINK: Remedy = ("Use the tiny preset", |comparison| {
    comparison.error.set(None);
    comparison.draft.setup.update(|setup| {
        setup.preset = "tiny".into();
        for size in
            ["width", "heads", "encoder_layers", "decoder_layers", "feed_forward", "vocabulary"]
        {
            setup.replace_setting(size, "");
        }
    });
});

fn advice_on(error: &PageError, paused: bool, has_runs: bool) -> (&'static str, &'static [Remedy]) {
    const KEPT: &str = " The runs are kept as last saved, and Resume goes on from there.";
    match error {
        PageError::NewRelease | PageError::Part | PageError::Link(_) => ("", &[RELOAD]),
        PageError::Crashed(_) if paused => (KEPT, &[]),
        PageError::Crashed(_) => (" Try again.", &[]),
        PageError::Device(_) => (if paused { KEPT } else { "" }, &[USE_CPU]),
        PageError::TooLarge(_) if paused => {
            (" The runs are kept as last saved.", &[SHRINK, DOWNLOAD])
        }
        PageError::TooLarge(_) => ("", &[SHRINK]),
        PageError::OtherTab => ("", &[TAKE_OVER]),
        PageError::StorageFull if has_runs => (
            " Training goes on. Download the runs, or delete some of the kept ones in Compare.",
            &[DOWNLOAD],
        ),
        PageError::Storage(_) if has_runs => (" Training goes on.", &[DOWNLOAD]),
        _ => ("", &[]),
    }
}

/// A button whose work takes a moment, and may fail.
#[component]
pub fn Action<Done: Future<Output = Result<(), PageError>> + 'static>(
    #[prop(into)] label: String,
    work: impl Fn() -> Done + 'static,
    #[prop(default = "small")] class: &'static str,
) -> impl IntoView {
    action(label, class, Box::new(move || Box::pin(work())))
}

pub type Work = futures::future::LocalBoxFuture<'static, Result<(), PageError>>;

/// This function is not generic, so that the download holds its code only once.
fn action(label: String, class: &'static str, work: Box<dyn Fn() -> Work>) -> AnyView {
    let task = Task::default();
    view! {
        <button type="button" class=class aria-busy=move || task.busy.get().to_string() on:click=move |_| task.run(&work)>{label}</button>
        <Alert error=task.error />
    }
    .into_any()
}

/// The state of an action that takes a moment, so that its failure can be shown beside it.
#[derive(Clone, Copy, Default)]
pub struct Task {
    pub busy: RwSignal<bool>,
    pub error: RwSignal<Option<PageError>>,
}

impl Task {
    /// Starts the work, unless the last is still under way.
    pub fn run(self, work: impl FnOnce() -> Work) {
        if !self.busy.get_untracked() {
            self.busy.set(true);
            self.error.set(None);
            let work = work();
            spawn_local(async move {
                self.error.try_set(work.await.err());
                self.busy.try_set(false);
            });
        }
    }
}

/// A click handler that ignores the second click of a double click.
pub fn single_click(action: impl Fn()) -> impl Fn(leptos::ev::MouseEvent) {
    move |event| {
        if event.detail() < 2 {
            action();
        }
    }
}

/// A button that deletes `what` and then offers to undo that.
pub fn delete_button(
    label: &'static str,
    what: Signal<String>,
    deleted: Signal<bool>,
    toggle: Box<dyn Fn()>,
) -> AnyView {
    view! {
        <button type="button" class="small" on:click=single_click(toggle)>
            {move || if deleted.get() { "Undo" } else { label }}
            <span class="unseen">{move || format!("{} {}", if deleted.get() { " the removal of" } else { "" }, what.get())}</span>
        </button>
    }
    .into_any()
}
