//! Step 4: one context, many replies (the paper's Table 1), and where generic replies come from.

use adapbridge_app_shared::{
    link::View,
    overlap::{Replies, questions},
    recorded::{self, CorpusReplies, REPLIES, Recordings},
};
use leptos::prelude::*;

use super::step::Step;
use crate::{
    address::Address,
    recordings::Fetched,
    view::{
        controls::Alert,
        figure::{
            bars::{Bar, bars},
            fields::{Choices, LinkField, numbered},
            percent,
            tape::Look,
        },
        parts::Part,
    },
};

const DIALOGUE: &str = "chat";
const OPENING: &str = "how are you?";
const TRANSLATION: &str = "translate";
const SOURCE: &str = "Where is my book?";
const TRANSLATIONS: &str =
    "¿Dónde está mi libro?\n¿Dónde está el libro mío?\n¿En dónde está mi libro?";

pub fn step(_: Fetched<Recordings>) -> Step {
    let corpus = Fetched::new(format!("corpora/{DIALOGUE}.tsv"), |bytes| {
        std::str::from_utf8(bytes).map(|text| questions(text, OPENING))
    });
    let chat = LinkField::new("chat");
    let contexts = Signal::derive(move || {
        let corpus = corpus.value.get().unwrap_or_default();
        numbered(corpus.iter().map(|(context, _)| context.clone()))
    });
    let (said, translated) = (RwSignal::new(String::new()), RwSignal::new(TRANSLATIONS.to_owned()));
    Effect::new(move || {
        let corpus = corpus.value.get().unwrap_or_default();
        let chosen = corpus.get(chat.get().unwrap_or(0)).or(corpus.first());
        said.set(chosen.map(|(_, replies)| replies.join("\n")).unwrap_or_default());
    });
    let text = view! {
        <p>
            "Right translations of a sentence share most of their words. Right replies to a remark "
            "share few, and those are the blandest."
        </p>
        <p>
            "So in dialogue, a model's own word is often not the gold word even when it is a good "
            "one. Its prefixes stray from gold sooner, and “differs from gold” no longer means wrong."
        </p>
        <p class="try">"Pick another context, or add a reply of your own. Shared words are marked."</p>
    };
    let figure = view! {
        <div class="side-by-side">
            <div role="group" aria-label="Dialogue">
                {chat.select("Dialogue: people's replies to", contexts)}
                <Alert error=corpus.error />
                {panel(said, "Edit the replies")}
            </div>
            <div role="group" aria-label="Translation">
                <p class="caption">"Translation: example wordings of"</p>
                <p class="fixed">{SOURCE}</p>
                {panel(translated, "Edit the translations")}
            </div>
        </div>
    };
    Step { more: Some(generic(said)), ..Step::new(text, figure) }
}

fn panel(text: RwSignal<String>, edit: &'static str) -> AnyView {
    let replies = Memo::new(move |_| Replies::new(&text.read()));
    let lines = move || {
        let replies = replies.read();
        let word = |word: &String| match replies.sharing(word) {
            ..2 => view! { <span>{word.clone()}</span>" " }.into_any(),
            _ => view! { <mark>{word.clone()}</mark>" " }.into_any(),
        };
        let line = |words: &Vec<String>| view! { <li>{words.iter().map(word).collect_view()}</li> };
        replies.0.iter().map(line).collect_view()
    };
    let agreement = move || match replies.read().agreement() {
        Some(share) => {
            view! { "Two of these share "<strong>{percent(share)}</strong>" of their words." }
                .into_any()
        }
        None => "It takes two to compare.".into_any(),
    };
    view! {
        <ul class="shared">{lines}</ul>
        <p class="finding">{agreement}</p>
        <Part name="edit">
            <details>
                <summary>{edit}</summary>
                <textarea
                    rows="6"
                    maxlength="4000"
                    aria-label=edit
                    prop:value=text
                    on:input=move |event| text.set(event_target_value(&event))
                />
            </details>
        </Part>
    }
    .into_any()
}

/// The second half: what following the shared words leads to.
fn generic(said: RwSignal<String>) -> (AnyView, AnyView) {
    let recorded = Fetched::new(format!("recorded/{REPLIES}"), recorded::Replies::parse);
    let path = move || {
        let cell = |word| view! { <li class=Look::Own.class()>{word}</li> };
        Replies::new(&said.read()).commonest_path().into_iter().map(cell).collect_view()
    };
    let system = LinkField::new("system");
    let systems = Signal::derive(move || {
        let recorded = recorded.value.read();
        let systems =
            recorded.iter().flat_map(|all| all.corpus(DIALOGUE)).flat_map(|it| &it.systems);
        systems.map(|system| (system.name.clone(), system.name.clone())).collect::<Choices>()
    });
    let corpora = move || {
        let recorded = recorded.value.get()?;
        let name = system.among(&systems.read());
        let corpora = [DIALOGUE, TRANSLATION].map(|data| commonest(recorded.corpus(data)?, &name));
        Some(corpora.into_iter().collect_view())
    };
    let text = view! {
        <h2>"Where generic replies come from"</h2>
        <p>
            "A model that takes the likeliest next word follows the words that replies share. It "
            "ends at something that fits anywhere and says little."
        </p>
        <p>"The same model, trained on translation, has no such place to hide."</p>
    };
    let figure = view! {
        <p class="caption">"Always taking the commonest next word of the replies above gives"</p>
        <ol class="cells path">{path}</ol>
        <Alert error=recorded.error />
        <div class="fields wide">{system.select("Small models trained with", systems)}</div>
        <div class="side-by-side">{corpora}</div>
    };
    (text.into_any(), figure.into_any())
}

fn commonest(corpus: &CorpusReplies, name: &str) -> Option<AnyView> {
    let CorpusReplies { data, contexts, people, systems, query, .. } = corpus;
    let system = systems.iter().find(|system| system.name == name)?;
    let bar = |(reply, count): &(String, usize)| {
        let length = *count as f32 / *contexts as f32;
        Bar { name: reply.clone(), length, value: percent(length), ..Bar::default() }
    };
    let (address, query) = (Address::get(), query.clone());
    let view = view! {
        <div class="sentences">
            {bars(format!("Commonest outputs on {data}"), system.commonest.iter().take(4).map(bar).collect())}
            <p class="finding">
                "Its ten commonest answer "<strong>{percent(system.commonest_share / 100.0)}</strong>
                {format!(" of {contexts} test inputs. For people it is {}.", percent(people.commonest_share / 100.0))}
            </p>
            <p class="origin">
                <span class="badge">"Recorded"</span>" "
                <a href=move || address.href(View::Compare, &query)>{format!("Train it again on {data}")}</a>
            </p>
        </div>
    };
    Some(view.into_any())
}
