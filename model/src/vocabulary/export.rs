//! The tokeniser's files, such that Hugging Face's library reads a context and writes a reply as we do.

use std::collections::BTreeSet;

use adapbridge_lab::experiment::{Experiment, Opening};
use adapbridge_shaders::token::{END, NONE, START, UNKNOWN};
use serde_json::{Value, json};

use super::{ESCAPED_MARK, Learnt, SPACE_MARK, SPECIAL, Source, Spacing, Vocabulary, join::touch};
use crate::ModelError;

/// It gives what a context is without a template: a line for each turn.
const LINES: &str = "{% for message in messages %}{{ message['content'] + '\\n' }}{% endfor %}";

impl Vocabulary {
    /// Returns `tokenizer.json` and `tokenizer_config.json`.
    pub(crate) fn export(
        &self,
        Experiment { data, model, .. }: &Experiment,
    ) -> Result<[Value; 2], ModelError> {
        let mut file: Value = serde_json::from_str(&self.json).map_err(tokenizers::Error::from)?;
        let mut config = json!({
            "tokenizer_class": "PreTrainedTokenizerFast", "clean_up_tokenization_spaces": false,
            "model_input_names": ["input_ids", "attention_mask"],
            "eos_token": self.spelling(END), "pad_token": self.spelling(END),
        });
        if model.is_decoder_only() {
            config["padding_side"] = "left".into();
        }
        if !data.start_token.is_empty() {
            config["bos_token"] = data.start_token.clone().into();
        }
        if let Source::Learnt(tokenizer) = &self.source {
            config["pad_token"] = self.spelling(NONE).into();
            config["unk_token"] = self.spelling(UNKNOWN).into();
            let added = |(id, content): (usize, &str)| {
                json!({
                    "id": id, "content": content, "special": true,
                    "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
                })
            };
            file["added_tokens"] = SPECIAL.into_iter().enumerate().map(added).collect();
            file["normalizer"] = tokenizer.splitter.normalizer(self.lowercase);
            file["decoder"] = json!({"type": "Sequence", "decoders": self.joining(tokenizer)});
        } else if self.marks_replies && !data.chat_template.is_empty() {
            config["chat_template"] = data.chat_template.clone().into();
            return Ok([file, config]);
        } else if self.marks_replies {
            config["chat_template"] = LINES.into();
        } else {
            return Ok([file, config]);
        }

        let word = self.size() as u32 - 1;
        let mut framed = vec![word];
        self.frame(&mut framed)?;
        if !model.is_decoder_only() {
            framed.push(END);
        } else if self.opening == Opening::Start {
            framed.extend([END, START]);
        }
        file["post_processor"] = self.framing(&framed, word);
        Ok([file, config])
    }

    fn spelling(&self, id: u32) -> String {
        self.pretrained().map_or_else(|| self.pieces[id as usize].clone(), |it| it.spelling(id))
    }

    /// The step that makes `framed` of a text, whose place there is held by `word`.
    fn framing(&self, framed: &[u32], word: u32) -> Value {
        let (mut single, mut special) = (Vec::new(), json!({}));
        let place = framed.iter().position(|&id| id == word);
        for (at, &id) in framed.iter().enumerate() {
            if Some(at) == place {
                single.push(json!({"Sequence": {"id": "A", "type_id": 0}}));
                continue;
            }
            let name = self.spelling(id);
            single.push(json!({"SpecialToken": {"id": name, "type_id": 0}}));
            special[&name] = json!({"id": name, "ids": [self.file_id(id)], "tokens": [name]});
        }
        let pair = [&single[..], &[json!({"Sequence": {"id": "B", "type_id": 0}})]].concat();
        json!({"type": "TemplateProcessing", "single": single, "pair": pair, "special_tokens": special})
    }

    /// The steps that do what [`Learnt::join`] does.
    fn joining(&self, tokenizer: &Learnt) -> Vec<Value> {
        let replace = |pattern: String, content: &str| json!({"type": "Replace", "pattern": {"Regex": pattern}, "content": content});
        let fuse = json!({"type": "Fuse"});
        // No token starts with a space, so this puts one between each two.
        let spaced = json!({"type": "WordPiece", "prefix": " ", "cleanup": false});
        let class = |touches: fn(char) -> bool| -> String {
            let all: BTreeSet<char> =
                self.pieces.iter().flat_map(|it| it.chars()).chain(['(', ')']).collect();
            all.into_iter()
                .filter(|&it| touches(it))
                .map(|it| format!("\\x{{{:x}}}", it as u32))
                .collect()
        };
        match tokenizer.spacing {
            Spacing::Marked if tokenizer.splitter.is_exact => vec![
                fuse,
                replace(SPACE_MARK.into(), " "),
                replace(r"\A\s+|\s+\z".into(), ""),
                replace(ESCAPED_MARK.into(), &SPACE_MARK.to_string()),
            ],
            Spacing::Marked => {
                vec![fuse, replace(format!("{SPACE_MARK}+"), " "), replace("^ | $".into(), "")]
            }
            Spacing::Segmented => vec![spaced],
            Spacing::Prose => {
                let (last, next) = (class(|it| touch(it, 'a')), class(|it| touch('a', it)));
                vec![spaced, fuse, replace(format!("(?<=[{last}]) | (?=[{next}])"), "")]
            }
        }
    }
}
