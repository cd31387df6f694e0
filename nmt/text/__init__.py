"""Lines in and out, tokenizers and vocabularies."""
