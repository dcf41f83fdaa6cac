use crate::rig::*;

#[test]
fn the_binary_learns_a_small_task_end_to_end_with_each_tokeniser() {
    let scratch = Scratch::new();
    for tokenizer in ["word", "char", "bpe"] {
        let result = scratch.json(&format!("train {SMALL} --sampler adapbridge --steps 500 --set tokenizer={tokenizer} --set dropout=0 --out {tokenizer}"));
        assert!(
            number(&result["ppl"]) < 1.3 && number(&result["bleu4"]) > 95.0,
            "{tokenizer}: {result}"
        );
        assert!(
            number(&result["accepted"]) > 10.0 && number(&result["target_tokens_per_second"]) > 0.0
        );
        assert_eq!(
            (&result["device"], &result["steps"], &result["ranks"]),
            (&"cpu".into(), &500.into(), &1.into())
        );
        let replies =
            scratch.stdout(&format!("generate {tokenizer} --device cpu"), "red cat\nblue pen\n");
        assert_eq!(replies, "The cat is red.\nThe pen is blue.\n");
        assert_eq!(scratch.json(&format!("evaluate {tokenizer} --device cpu")), result);
    }
    for file in [
        "experiment.toml",
        "tokenizer.json",
        "model.safetensors",
        "resume.safetensors",
        "metrics.jsonl",
        "report.html",
    ] {
        assert!(scratch.path("bpe").join(file).is_file(), "{file}");
    }
}

#[test]
fn with_no_arguments_it_compares_two_samplers_on_a_shipped_corpus() {
    let scratch = Scratch::new();
    let shown = scratch.stdout("", "");
    for part in
        ["teacher", "adapbridge", "BLEU-4", "a reference", "Report: runs/booking-1/report.html"]
    {
        assert!(shown.contains(part), "{part}: {shown}");
    }
    assert!(scratch.text("runs/booking-1/report.html").contains("<svg"));
}

#[test]
fn every_shipped_corpus_trains() {
    for name in ["chat", "booking", "booking-zh", "translate"] {
        let result = Scratch::new()
            .json(&format!("train --data {name} --preset micro --steps 60 --device cpu"));
        assert!(number(&result["ppl"]) < 150.0, "{name}: {result}");
    }
}

#[test]
fn a_comparison_gives_means_and_each_of_its_runs_equals_that_run_alone() {
    let scratch = Scratch::new();
    let samplers = "teacher,scheduled,word-oracle,sentence-oracle,adapbridge";
    let result = scratch.json(&format!("compare {SMALL} --samplers {samplers} --seeds 2 --steps 30 --set word-oracle.mu=9 --out all"));
    assert_eq!(
        result["samplers"].as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(","),
        samplers
    );
    let alone = [1, 2].map(|seed| {
        let result = scratch.json(&format!(
            "train {SMALL} --sampler word-oracle --seed {seed} --steps 30 --set mu=9 --out {seed}"
        ));
        assert!(
            scratch.weights(&seed.to_string())
                == scratch.weights(&format!("all/word-oracle-seed{seed}"))
        );
        number(&result["ppl"])
    });
    assert!(
        (number(&result["samplers"]["word-oracle"]["ppl"]) - (alone[0] + alone[1]) / 2.0).abs()
            < 1e-9
    );
    assert_eq!(number(&result["samplers"]["teacher"]["changed"]), 0.0);
    assert!(scratch.text("all/scheduled-seed1/experiment.toml").contains("mu = 20"));
}

#[test]
fn a_runs_experiment_file_repeats_it_and_flags_override_it() {
    let scratch = Scratch::new();
    scratch
        .run(&format!(
            "train {SMALL} --sampler scheduled --steps 9 --set mu=3 --set norm=post --out first"
        ))
        .success();
    scratch.run("train --config first/experiment.toml --device cpu --out second").success();
    assert!(scratch.weights("first") == scratch.weights("second"));
    assert_eq!(
        scratch
            .json("train --config first/experiment.toml --sampler teacher --epochs 2 --device cpu")
            ["steps"],
        2
    );

    scratch
        .write("elsewhere/part.toml", "[data]\ntrain = ['../pairs.tsv']\n[training]\nsteps = 3\n");
    assert_eq!(
        scratch.json("train --config elsewhere/part.toml --preset micro --device cpu")["steps"],
        3
    );
}

#[test]
fn files_as_people_save_them_train_the_same_model() {
    let scratch = Scratch::new();
    let sources = [
        "clean.tsv",
        "same-bom-crlf.tsv",
        "same-header-blank-rows.tsv",
        "same-utf16.txt",
        "same-aligned.src same-aligned.tgt",
    ];
    for (index, source) in sources.iter().enumerate() {
        scratch.bring(source);
        scratch
            .run(&format!(
                "train --data {source} --preset micro --steps 2 --device cpu --out {index}"
            ))
            .success();
        assert!(scratch.weights(&index.to_string()) == scratch.weights("0"), "{source}");
    }
}

#[test]
fn markup_in_a_corpus_stays_text_in_the_report() {
    let scratch = Scratch::new();
    scratch.write("pairs.tsv", "<script>alert(1)</script>\t<b>bold</b> </s>\n");
    scratch.run(&format!("train {SMALL} --steps 1 --out run")).success();
    let report = scratch.text("run/report.html");
    assert!(
        report.contains("&lt;script&gt;")
            && !report.contains("<script>alert")
            && !report.contains("<b>bold")
    );
}

#[test]
fn a_model_trained_on_wgpu_scores_alike_on_the_cpu() {
    let scratch = Scratch::new();
    let on_gpu = scratch.json(&format!(
        "train {} --steps 3 --set max_length=6 --set validations=0 --out run",
        SMALL.replace("cpu", "gpu")
    ));
    assert!(on_gpu["device"].as_str().unwrap().starts_with("gpu"));
    assert!(
        (number(&scratch.json("evaluate run --device cpu")["ppl"]) / number(&on_gpu["ppl"]) - 1.0)
            .abs()
            < 1e-4
    );
}
