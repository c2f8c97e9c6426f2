# Scores texts for bench/rerank.mjs with a cross-encoder from the Hugging Face hub, on one core.
# It reads one JSON object a line, { query, texts }, and answers each with a line that lists the texts' scores.
import json
import sys

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

BATCH = 10

torch.set_num_threads(1)
tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
model = AutoModelForSequenceClassification.from_pretrained(sys.argv[1]).eval()


def scores_of(query: str, texts: list[str]) -> list[float]:
    scores = [0.0] * len(texts)
    # Texts of like length go together, since a batch is padded to its longest.
    by_length = sorted(range(len(texts)), key=lambda i: len(texts[i]))
    for start in range(0, len(texts), BATCH):
        batch = by_length[start : start + BATCH]
        pairs = tokenizer([query] * len(batch), [texts[i] for i in batch], padding=True, truncation=True, return_tensors="pt")
        with torch.inference_mode():
            for i, score in zip(batch, model(**pairs).logits[:, 0].tolist()):
                scores[i] = score
    return scores


for line in sys.stdin:
    print(json.dumps(scores_of(**json.loads(line))), flush=True)
