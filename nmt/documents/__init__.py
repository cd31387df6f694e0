"""Documents, translated in place: PO, XLIFF, HTML and Markdown. Needs no torch.

Each format's module has `fill(source, langs, translate)`, which gives the translated text, and the
pattern with which its files declare their encoding.
"""
