"""One recurrent encoder-decoder, of which every architecture is a setting."""
