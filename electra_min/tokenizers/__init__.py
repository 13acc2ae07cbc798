"""Text to ids and offsets."""

from electra_min.tokenizers.bpe import BytePairs
from electra_min.tokenizers.wordpiece import WordPiece

Tokenizer = WordPiece | BytePairs
