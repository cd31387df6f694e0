"""The torch back end: what runs a trained model for search and scoring."""
