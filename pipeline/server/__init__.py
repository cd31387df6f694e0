"""Models behind LibreTranslate's HTTP interface, with a page to try them. See docs/deploying.md."""
