"""Writes lab/tests/lab/reference_scores.json: what NLTK and sacreBLEU give for varied texts."""

import json
import random
import re
import warnings
from collections import Counter
from collections.abc import Callable
from itertools import pairwise, zip_longest
from pathlib import Path

import nltk
import sacrebleu
from nltk.translate.bleu_score import SmoothingFunction, corpus_bleu, sentence_bleu
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

FILE = Path(__file__).resolve().parent.parent / "lab/tests/lab/reference_scores.json"
CJK = re.compile("([\u2e80-\u9fff\uac00-\ud7af\uff00-\uffef\U00020000-\U0003ffff])")
MTEVAL = Tokenizer13a()

Split = Callable[[str], list[str]]
# Each reply, with its references.
Corpus = list[tuple[str, list[str]]]

WRITTEN: dict[str, Corpus] = {
    "english": [
        (
            "The train leaves at 10.30, doesn't it?",
            ["The train leaves at 10.30, I think.", "Doesn't it leave at 10.30?"],
        ),
        (
            "It costs $1,200 (well-known fact).",
            ["It costs $1,200 a night.", "A well-known fact: it costs a lot (really).", "No."],
        ),
        ("Yes", ["Yes, please.", "No"]),
        ("the the the hotel is in the north", ["the hotel is in the north of the town"]),
        ("", ["Good night!"]),
    ],
    "chinese": [
        ("我想订一家“便宜”的酒店。", ["我想找一家便宜的酒店。", "请帮我订一家酒店……"]),
        ("电话是010-1234，谢谢", ["酒店的电话是010-1234。"]),
        ("这是鱼还是鱼啊?", ["这是什么鱼? OK, 3.5元."]),
    ],
    "thai": [
        ("วันนี้ฝนตกหนักมากที่หน้าบ้าน", ["วันนี้ฝนตกหนักมากที่หน้าตลาด"]),
        ("แมวชอบนอน 2 ชั่วโมง", ["แมวของฉันชอบนอนบนเก้าอี้ไม้", "แมวนอน 12 ชั่วโมง"]),
    ],
    "khmer": [("ខ្ញុំចូលចិត្តញ៉ាំបាយ។", ["ខ្ញុំចូលចិត្តញ៉ាំនំ។"])],
    "burmese": [("ကျွန်တော်ထမင်းစားတယ်။", ["ကျွန်တော်ထမင်းစားမယ်။"])],
    "japanese in kana": [("きょうはとてもいいてんきですね。", ["きょうはいいてんきですね。"])],
    "japanese in kanji": [("東京駅の新幹線改札口です。", ["東京駅の在来線改札口です。"])],
    "an order without matches": [("the cat sat down on a mat", ["the cat lay down near a rug"])],
    "one word each": [("yes", ["yes"]), ("no", ["no thanks", "no"])],
    "nothing said": [("", ["a b"]), (" ", ["c"])],
    "markup": [
        ("He said &quot;a &amp;lt; b&quot; <skipped> to-\nday.", ['He said "a < b" today.']),
        ("x y z", ["<skipped>", "x y z w v u t s r"]),
    ],
}
PIECES = {
    "words": ["the", "the", "cat", "sat", "on", "a", "mat", "I", "don't", "know", ".", "?"],
    "numbers": ["1", "2.5", "1,000", "3-4", ".", ",", "-", "..", "5.", ",6", "a", "%", "$", "x-"],
    "unicode": ["naïve", "Straße", "—", "“sí”", "¿qué?", "да,", "😀", "\xa0", "\x1f", "٣.", "猫"],
    "chinese": ["我", "想", "酒店", "。", "，", "“好”", "A4", "3.5", "…", "한", "𠀀", ","],
}


def mteval(text: str) -> list[str]:
    return list(MTEVAL(CJK.sub(r" \1 ", text.rstrip())).split())


def drawn(pieces: list[str], rng: random.Random, most_references: int) -> Corpus:
    """Replies and references that are noisy copies of one sentence, so that n-grams match."""

    def copy(sentence: list[str]) -> str:
        kept = [p if rng.random() < 0.85 else rng.choice(pieces) for p in sentence]
        return "".join(p + rng.choice(["", " ", " "]) for p in kept if rng.random() < 0.9)

    corpus = []
    for _ in range(14):
        sentence = rng.choices(pieces, k=rng.choice([0, 1, 2, 5, 9, 14]))
        references = [copy(sentence) for _ in range(rng.randint(1, most_references))]
        corpus.append((copy(sentence), [text for text in references if text.strip()] or ["a"]))
    return corpus


def with_nltk(corpus: Corpus, split: Split) -> dict[str, float]:
    replies = [split(reply) for reply, _ in corpus]
    references = [[split(text) for text in texts] for _, texts in corpus]
    method = SmoothingFunction().method1
    best = [
        max(sentence_bleu([one], reply, (0.5, 0.5), method) for one in theirs)
        for reply, theirs in zip(replies, references, strict=True)
    ]
    shares = {
        "bleu2": corpus_bleu(references, replies, (0.5, 0.5)),
        "bleu4": corpus_bleu(references, replies),
        "ah_bleu2": sum(best) / len(best),
    }
    by_pair = [reply for reply, theirs in zip(replies, references, strict=True) for _ in theirs]
    for suffix, texts in (("", replies), ("_per_pair", by_pair)):
        for n in (1, 2):
            distinct = {ngram for text in texts for ngram in nltk.ngrams(text, n)}
            shares[f"dist{n}{suffix}"] = len(distinct) / max(1, sum(map(len, texts)))
    commonest = Counter(map(tuple, replies)).most_common(10)
    shares["top10"] = sum(count for _, count in commonest) / len(replies)
    shares["repeats"] = sum(len(set(pairwise(r))) < len(r) - 1 for r in replies) / len(replies)
    length = sum(map(len, replies)) / len(replies)
    return {key: 100 * share for key, share in shares.items()} | {"reply_length": length}


def with_sacrebleu(corpus: Corpus, tokenize: str) -> tuple[float, str]:
    """The score and its signature."""
    metric = sacrebleu.BLEU(tokenize=tokenize, force=True)
    streams = list(zip_longest(*(texts for _, texts in corpus)))
    score = metric.corpus_score([reply for reply, _ in corpus], streams).score
    return score, str(metric.get_signature())


def case(name: str, corpus: Corpus) -> dict[str, object]:
    spaced = "zh" if name.startswith(("chinese", "japanese in kanji")) else "13a"
    by_characters = name.startswith(("thai", "khmer", "burmese", "japanese"))
    pairs = [(reply, [text]) for reply, texts in corpus for text in texts]

    def scores(split: Split, tokenize: str) -> dict[str, float]:
        return with_nltk(corpus, split) | {
            "sacrebleu": with_sacrebleu(corpus, tokenize)[0],
            "sacrebleu_per_pair": with_sacrebleu(pairs, tokenize)[0],
        }

    by_name = {
        "13a": scores(mteval, spaced),
        "char": scores(lambda text: list("".join(text.split())), "char"),
        "space": scores(str.split, spaced),
    }
    return {
        "name": name,
        "replies": [reply for reply, _ in corpus],
        "references": [texts for _, texts in corpus],
        **by_name,
        "auto": by_name["char" if by_characters else "13a"],
        "signature": with_sacrebleu(corpus, "char" if by_characters else spaced)[1],
    }


def main() -> None:
    warnings.simplefilter("ignore")
    rng = random.Random(1)
    corpora = dict(WRITTEN)
    for name, pieces in PIECES.items():
        for most in (1, 2, 3, 5):
            corpora[f"{name}, up to {most} references"] = drawn(pieces, rng, most)
    texts = ["".join(rng.choices("a1.,-' &;é好/", k=10)) for _ in range(300)]
    tokens = {text: " ".join(mteval(text)) for text in texts}
    cases = ",\n".join(json.dumps(case(*item), ensure_ascii=False) for item in corpora.items())
    tools = f"NLTK {nltk.__version__} and sacreBLEU {sacrebleu.__version__}"
    FILE.write_text(
        f'{{"made_with": "{tools}",\n"cases": [\n{cases}\n],\n'
        f'"tokens": {json.dumps(tokens, ensure_ascii=False)}}}\n',
        encoding="utf-8",
    )


if __name__ == "__main__":
    main()
