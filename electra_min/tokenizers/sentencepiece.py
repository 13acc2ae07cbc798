"""T5's tokenizer: a unigram model, which the `sentencepiece` package runs, and 100 sentinels after its pieces."""

import re
from collections.abc import Iterable

from sentencepiece import SentencePieceProcessor

from electra_min.tokenizers.wordpiece import Encoding, longest_first

SPECIAL_TOKENS = ("<pad>", "</s>", "<unk>")  # ids 0, 1 and 2
SENTINELS = tuple(f"<extra_id_{number}>" for number in reversed(range(100)))
_SPECIAL = re.compile(r"(<pad>|</s>|<unk>|<extra_id_[1-9]?[0-9]>)")


class SentencePiece:
    def __init__(self, model: bytes, tokenizer_json: str | None = None) -> None:
        """`model` is a `spiece.model`. The JSON is only kept to be saved beside it, for `transformers`."""
        self.model, self.tokenizer_json = model, tokenizer_json
        self._processor = SentencePieceProcessor(model_proto=model)
        self._size = self._processor.get_piece_size()
        self.pieces: list[str] = [
            *(self._processor.id_to_piece(number) for number in range(self._size)),
            *SENTINELS,
        ]
        self.ids = {piece: number for number, piece in enumerate(self.pieces)}

    def encode(self, text: str, pair: str | None = None, max_length: int | None = None) -> Encoding:
        """text </s>, or text </s> pair </s>, in one segment. The longer of the two is truncated first."""
        texts = [text] if pair is None else [text, pair]
        parts = [self.tokenize(part) for part in texts]
        lengths = [len(numbers) for numbers, _ in parts]
        if max_length is not None:
            lengths = longest_first(lengths, max_length - len(parts))
        ids: list[int] = []
        offsets, cut = [], []
        for part, (numbers, spans), length in zip(texts, parts, lengths, strict=True):
            ids += [*numbers[:length], self.ids["</s>"]]
            offsets += [*spans[:length], (0, 0)]
            cut.append(part[spans[length][0] :] if length < len(spans) else "")
        return Encoding(ids, offsets, [0] * len(ids), tuple(cut))

    def tokenize(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        """Each token's id, and its span in the text, with the spaces before it."""
        ids, spans, shift = [], [], 0
        for number, part in enumerate(_SPECIAL.split(text)):
            if number % 2:
                ids.append(self.ids[part])
                spans.append((shift, shift + len(part)))
            elif part:
                origins, start = self._processor.normalize(part, with_offsets=True)[1], 0
                for piece in self._processor.encode_as_pieces(
                    part
                ):  # they spell the normalized text
                    ids.append(self._processor.piece_to_id(piece))
                    spans.append((shift + origins[start], shift + origins[start + len(piece)]))
                    start += len(piece)
            shift += len(part)
        return ids, spans

    def decode(self, ids: Iterable[int]) -> str:
        """The text, without special tokens. T5 has more outputs than pieces."""
        text: str = self._processor.decode(
            [number for number in ids if len(SPECIAL_TOKENS) <= number < self._size]
        )
        return " ".join(text.split())
