use adapbridge_lab::corpus::{normalise, turns};
use adapbridge_model::{
    token::{FIRST_WORD, UNKNOWN},
    vocabulary::Vocabulary,
};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::rig::*;

fn learn(texts: &[&str], settings: &str) -> Vocabulary {
    Vocabulary::learn(texts, &experiment("teacher", settings)).unwrap()
}

fn round_trip(vocabulary: &Vocabulary, text: &str) -> String {
    vocabulary.decode(&vocabulary.encode(&[text]).unwrap()[0])
}

#[test]
fn each_tokeniser_gives_prose_and_chinese_back_without_stray_spaces() {
    let texts = [
        "Well, I don't know (it's 12:30 or 1,000.5)!",
        "¿Dónde está el well-known café?",
        "好的，这个餐馆在哪里？",
        "안녕 하세요",
        "मेरी बिल्ली सोती है। तुम कहाँ हो?",
        "من کتاب را خواندم، تو چطور؟",
    ];
    for tokenizer in ["word", "char", "bpe"] {
        let vocabulary = learn(&texts, &format!("tokenizer={tokenizer}"));
        assert_eq!(texts.map(|text| round_trip(&vocabulary, text)), texts, "{tokenizer}");
    }
}

#[test]
fn bpe_gives_code_links_and_any_white_space_back() {
    let lines = include_str!("../../../tests/inputs/kinds/round-trip.jsonl").lines();
    let records: Vec<serde_json::Value> =
        lines.map(|it| serde_json::from_str(it).unwrap()).collect();
    let texts: Vec<_> = records.iter().map(|it| it["response"].as_str().unwrap()).collect();
    let vocabulary = learn(&texts, "tokenizer=bpe lowercase=false");
    assert_eq!(Vec::from_iter(texts.iter().map(|text| round_trip(&vocabulary, text))), texts);
}

#[test]
fn the_break_between_turns_is_a_space_and_no_token() {
    let context = turns::join(&["a b", "c"]);
    let vocabulary = learn(&[&context], "tokenizer=char");
    assert_eq!((vocabulary.size(), &*round_trip(&vocabulary, &context)), (8, "a b c"));
}

#[test]
fn words_keep_their_apostrophes_and_punctuation_stands_apart() {
    let vocabulary = learn(&["it's late, 北京!"], "lowercase=true");
    let ids = vocabulary.encode(&["IT'S late, 北京! unseen"]).unwrap().remove(0);
    assert_eq!(
        ids.iter().map(|&id| vocabulary.piece(id)).collect::<Vec<_>>(),
        ["it's", "late", ",", "北", "京", "!", "⁇"]
    );
}

#[test]
fn an_accent_reads_alike_composed_or_not() {
    assert_eq!(round_trip(&learn(&["café"], ""), "cafe\u{301}"), "café");
}

#[test]
fn segmented_text_keeps_its_own_words() {
    let vocabulary = learn(&["北京 欢迎 你 ."], "tokenize=space");
    assert_eq!((vocabulary.size(), &round_trip(&vocabulary, "你 . 北京")[..]), (8, "你 . 北京"));
}

#[test]
fn the_ceiling_holds_unless_the_alphabet_alone_passes_it() {
    let latin = "one two three four five six seven eight nine ten eleven twelve";
    let chinese: String = ('一'..).take(40).collect();
    assert_eq!(learn(&[latin], "vocabulary=10").size(), 10);
    assert_eq!(learn(&[latin], "tokenizer=bpe vocabulary=30").size(), 30);
    for tokenizer in ["word", "char", "bpe"] {
        let vocabulary = learn(&[&chinese], &format!("tokenizer={tokenizer} vocabulary=10"));
        assert_eq!(round_trip(&vocabulary, &chinese), chinese);
        assert!(vocabulary.encode(&["龍"]).unwrap()[0].contains(&UNKNOWN));
    }
}

#[test]
fn a_tokeniser_learns_from_the_training_split_alone() {
    use adapbridge_lab::corpus::{Pair, split};
    let pairs = |word: &str| vec![Pair { context: word.into(), reply: word.into() }];
    let splits = split(pairs("seen"), Some(pairs("valid")), Some(pairs("test")), false).unwrap();
    let dataset =
        adapbridge_model::dataset::Dataset::new(splits, &experiment("teacher", "")).unwrap();
    assert_eq!(
        dataset.vocabulary.encode(&["seen valid test"]).unwrap(),
        [[FIRST_WORD, UNKNOWN, UNKNOWN]]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn decoding_gives_any_text_of_known_characters_back(
        pieces in prop::collection::vec(
            prop_oneof![
                "\\PC{1,3}",
                "[ ▁\n\r\t\u{a0}\u{3000}\u{200d}\u{2329}\u{301}\0]{1,3}",
                "[\\p{Thai}\\p{Devanagari}\\p{Arabic}\\p{Hangul}\\p{Khmer}a-c]{1,5}",
            ],
            1..30,
        ),
        settings in prop::sample::select(vec!["tokenizer=char", "tokenizer=bpe"]),
    ) {
        let text = normalise(pieces.concat(), false);
        // It has seen each character, but in another order.
        let backwards: String = text.chars().rev().flat_map(|it| ['x', it, 'x']).collect();
        let vocabulary = learn(&[&backwards, &pieces[0]], &format!("{settings} lowercase=false"));
        prop_assert_eq!(round_trip(&vocabulary, &pieces.concat()), text.trim());
    }

    #[test]
    fn text_is_never_a_special_token_and_a_saved_tokeniser_reads_alike(
        words in prop::collection::vec("<(pad|end|unknown) token>|</?s>|<unk>|[a-cé你😀.<>=&]{1,6}", 1..12),
        settings in prop::sample::select(vec!["tokenizer=word", "tokenize=space", "tokenizer=char", "tokenizer=bpe"]),
    ) {
        let text = words.join(" ");
        let vocabulary = learn(&[&text], settings);
        let ids = vocabulary.encode(&[&text]).unwrap();
        prop_assert!(ids[0].iter().all(|&id| id >= FIRST_WORD));
        prop_assert_eq!(vocabulary.decode(&ids[0]).replace(' ', ""), text.replace(' ', ""));

        let json = vocabulary.to_json().unwrap();
        prop_assert_eq!(&learn(&[&text], settings).to_json().unwrap(), &json);
        let saved = Vocabulary::from_json(json.as_bytes(), &experiment("teacher", settings)).unwrap();
        prop_assert_eq!(saved.encode(&[&text]).unwrap(), ids);
    }

    #[test]
    fn the_tokenizers_library_reads_any_text_as_we_do(
        texts in prop::collection::vec("[a-cB1-3_é你好😀▁.,:'’ \t\u{a0}\u{200b}\0-]{1,40}", 4),
        tokenizer in prop::sample::select(vec!["tokenizer=word", "tokenize=space", "tokenizer=char", "tokenizer=bpe"]),
        lowercase in any::<bool>(),
    ) {
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let vocabulary = learn(&texts[1..], &format!("{tokenizer} lowercase={lowercase}"));
        let library = tokenizers::from_str(&vocabulary.to_json().unwrap()).unwrap();
        for (text, ids) in texts.iter().zip(vocabulary.encode(&texts).unwrap()) {
            let theirs = library.encode(*text, &tokenizers::EncodeOptions::no_specials()).wait().unwrap();
            prop_assert_eq!(ids, theirs[0].ids());
        }
    }
}
