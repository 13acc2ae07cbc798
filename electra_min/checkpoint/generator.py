"""The files of the generator that --generator names."""

from data_prep.files.console import InputError
from data_prep.sources.download import DownloadError
from electra_min.checkpoint import hub
from electra_min.checkpoint.configs import UnknownLayoutError
from electra_min.checkpoint.models import Checkpoint
from electra_min.checkpoint.vocabulary import MissingPiecesError, load_tokenizer, vocabulary_hash
from electra_min.model.heads import Generator
from electra_min.tokenizers.wordpiece import WordPiece

FREQUENCY = "frequency"  # This generator has no model, and uses the discriminator's vocabulary.


class GeneratorFiles:
    def __init__(self, name: str, discriminator: str) -> None:
        self.name = name
        owner = discriminator if name == FREQUENCY else name
        try:
            tokenizer = load_tokenizer(owner)
        except (UnknownLayoutError, MissingPiecesError):
            tokenizer = None
        except DownloadError as error:
            flag = "--model" if name == FREQUENCY else "--generator"
            raise DownloadError(f"For {flag}: {error}", error.status) from error
        # A piece of byte-level BPE can be half a character, which no RTD file could hold.
        if not isinstance(tokenizer, WordPiece):
            raise InputError(
                f"--generator {name} needs WordPieces with BERT's special tokens, and {owner} has "
                "none. Name a BERT or ELECTRA --generator, such as google-bert/bert-base-uncased."
            )
        self.tokenizer = tokenizer
        weights = FREQUENCY if name == FREQUENCY else hub.weights_hash(name)
        self.hashes = {"weights_sha256": weights, "vocabulary_sha256": vocabulary_hash(tokenizer)}

    def load(self, max_length: int) -> Generator:
        checkpoint = Checkpoint(self.name).with_tokenizer()
        checkpoint.check_length(max_length)
        return checkpoint.generator()
