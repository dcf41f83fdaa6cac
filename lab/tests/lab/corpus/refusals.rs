//! A refusal shows the file, says what it looks like, and gives advice that works.

use std::process::Command;

use adapbridge_lab::corpus::Interface;

use super::*;

#[test]
fn the_columns_that_a_refusal_advises_give_the_pairs() {
    let kind = |name: &str| (name.to_owned(), sample(&format!("kinds/{name}")));
    let json = |text: &str| ("data.json".to_owned(), text.into());
    for ((name, bytes), shows, pair) in [
        (kind("anki.txt"), "CC-BY", "The kettle is warm. > La bouilloire est chaude."),
        (
            kind("id-and-title.json"),
            "keys are id, conversation.no,",
            "The roof leaks. > Le toit fuit.",
        ),
        (("data".into(), "s1\tHi.\ts2\tHallo!\n".into()), "s1 | Hi.", "Hi. > Hallo!"),
        (
            json(r#"[{"id": "a", "text": "a long story", "gist": "in short"}]"#),
            "gist",
            "a long story > in short",
        ),
        (json(r#"{"rows": [{"x": "one", "y": "two"}], "n": 1}"#), "keys are x, y", "one > two"),
        (json(r#"[{"id": "a", "lines": ["one", "two"]}]"#), "lines", "one > two"),
        (json(r#"[[1, "one", "two"]]"#), "[1, ", "one > two"),
    ] {
        let message = read_as(&name, &bytes, "").unwrap_err().to_string();
        assert!(message.contains(shows), "{message}");
        let columns = message.split("--columns ").nth(1).unwrap().split(' ').next().unwrap();
        let settings = format!("columns={}", columns.trim_end_matches('.'));
        assert_eq!(shown(&read_as(&name, &bytes, &settings).unwrap())[0], pair, "{message}");
    }
}

#[test]
fn other_notations_are_named_and_their_conversions_work() {
    let converted = |name: &str, format: &str| {
        let message = read_kind(name, "").unwrap_err().to_string();
        assert!(message.contains(format) && message.contains("It starts: "), "{message}");
        let (command, _) = message.split('`').nth(1).unwrap().rsplit_once(" > ").unwrap();
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/inputs/kinds");
        Command::new("sh").args(["-c", command]).current_dir(folder).output().unwrap().stdout
    };
    for (name, format, count, last) in [
        ("memory.tmx", "TMX", 5, "Close the gate. > Ferme le portail."),
        ("parlai.txt", "ParlAI", 6, "When does the market open? > At seven on Saturdays."),
        ("persona.txt", "PersonaChat", 6, "When does the market open? > At seven on Saturdays."),
    ] {
        let pairs = shown(&read_as("pairs.tsv", converted(name, format), "").unwrap());
        assert_eq!((pairs.len(), &*pairs[count - 1]), (count, last));
    }
    assert!(converted("news-ref.fr.sgm", "SGML").starts_with(b"La bouilloire est chaude.\nNous"));
    assert_fails(read_samples(&["kinds/news-src.en.sgm", "kinds/news-ref.fr.sgm"]), &["SGML"]);
    assert_fails(read_kind("bot.yml", ""), &["YAML", "categories:", "pairs.json"]);
    assert_fails(read_kind("lfs-pointer.tsv", ""), &["Git LFS", "git lfs pull"]);
    assert_fails(read_as("data", "<html>\n<p>a\tb</p>", ""), &["HTML"]);
    // These only look a little like them.
    for text in ["1 cat\tun chat\n2 cats\tdeux chats\n", "<s> a </s>\t<s> b </s>\n", "text: a\tb\n"]
    {
        assert!(read_as("data", text, "").is_ok(), "{text}");
    }
}

#[test]
fn in_the_page_no_message_names_a_flag() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/inputs/kinds");
    let mut refused = 0;
    for name in
        fs::read_dir(folder).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap())
    {
        for settings in ["", "columns=9,1", "encoding=none", "separator=semicolon", "test_size=99"]
        {
            let data = data(settings);
            let split =
                read_kind(&name, settings).and_then(|it| corpus::divide(vec![it], &data, None));
            if let Err(error) = split {
                refused += 1;
                let message = error.message(Interface::Page);
                assert!(!message.contains(" --"), "{message}");
            }
        }
    }
    assert!(refused > 100);
}
